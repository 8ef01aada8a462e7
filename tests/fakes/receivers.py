"""Local servers at the far end of a webhook or an email."""

import json
import socket
import ssl
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from email import message_from_bytes, policy
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import trustme
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from tests.support.stack import free_port


@dataclass
class Call:
    path: str
    headers: dict
    body: bytes
    at: float
    status: int = 200

    @property
    def json(self):
        return json.loads(self.body)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        length = int(self.headers.get("content-length", 0))
        headers = {name.lower(): value for name, value in self.headers.items()}
        call = Call(self.path, headers, self.rfile.read(length), time.time())
        if len(call.body) < length:
            return
        call.status, extra = self.server.answer(call)
        self.server.calls.append(call)
        self.server.before_replying(call)
        with suppress(OSError):
            self.send_response(call.status)
            for name, value in {"content-length": "0", **extra}.items():
                self.send_header(name, value)
            self.end_headers()

    do_GET = do_POST

    def log_message(self, *_):
        pass


class Hooks(ThreadingHTTPServer):
    """Takes any request. Replace `answer` to refuse some, or `before_replying` to hang."""

    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.calls = []
        self.answer = lambda call: (200, {})
        self.before_replying = lambda call: None

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def taken(self, path=""):
        return [c for c in list(self.calls) if c.status == 200 and c.path.startswith(path)]


@contextmanager
def untrusted_hooks():
    """Behind a certificate from an authority that nobody knows."""
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    trustme.CA().issue_cert("127.0.0.1").configure_cert(tls)
    hooks = Hooks()
    hooks.socket = tls.wrap_socket(hooks.socket, server_side=True)
    hooks.url = hooks.url.replace("http", "https")
    with hooks:
        yield hooks


class Mailbox:
    """Refuses `gone@` for good and `busy@` for now."""

    def __init__(self, port):
        self.port, self.messages, self.sessions = port, [], []

    async def handle_RCPT(self, server, session, envelope, address, options):
        if code := {"gone": "550", "busy": "451"}.get(address.partition("@")[0]):
            return f"{code} No"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        encrypted = server.transport.get_extra_info("ssl_object") is not None
        self.sessions.append((envelope.rcpt_tos, encrypted, bool(session.authenticated)))
        self.messages.append(message_from_bytes(envelope.content, policy=policy.default))
        return "250 OK"


@contextmanager
def mail_server(certificate=None, *, tls_from_start=False, login=None):
    options = {}
    if certificate:
        tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        certificate.configure_cert(tls)
        # aiosmtpd counts only STARTTLS as TLS.
        options = {"ssl_context": tls, "auth_require_tls": False} if tls_from_start else {}
        options = options or {"tls_context": tls, "require_starttls": True}
    if login:
        options["authenticator"] = lambda *given: AuthResult(
            success=tuple(part.decode() for part in given[-1]) == login, handled=False
        )
    mailbox = Mailbox(free_port())
    controller = Controller(mailbox, "127.0.0.1", mailbox.port, ready_timeout=60, **options)
    controller.start()
    try:
        yield mailbox
    finally:
        controller.stop()


class Drip:
    """Says `opening`, then a byte at a time for ever, so that no read ever times out."""

    def __init__(self, opening=b"HTTP/1.1 200 OK\r\nX-Slow: ", pause=0.05):
        self._opening, self._pause = opening, pause
        self._listener = socket.create_server(("127.0.0.1", 0), backlog=128)
        self.port = self._listener.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        self.accepted = self.hung_up = 0
        self._closed = threading.Event()

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closed.set()
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                connection, _ = self._listener.accept()
                self.accepted += 1
                threading.Thread(target=self._drip, args=[connection], daemon=True).start()

    def _drip(self, connection):
        with connection, suppress(OSError):
            connection.sendall(self._opening)
            while not self._closed.wait(self._pause):
                connection.sendall(b"a")
        self.hung_up += 1


class PagerDuty(Hooks):
    """The Events API, version 2. `incidents` holds the open ones by key."""

    def __init__(self):
        super().__init__()
        self.incidents, self.routing_keys, self.answer = {}, {"routing"}, self._enqueue

    def _enqueue(self, call):
        event, key = call.json, call.json.get("dedup_key", "")
        if event["routing_key"] not in self.routing_keys or len(key) > 255:
            return 400, {}
        if event["event_action"] == "resolve" and key:
            self.incidents.pop(key, None)
        elif event["event_action"] == "trigger" and 0 < len(event["payload"]["summary"]) <= 1024:
            self.incidents.setdefault(key or str(len(self.calls)), event)
        else:
            return 400, {}
        return 202, {}
