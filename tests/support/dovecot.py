"""Debian's Dovecot 2.3 on loopback, with settings and mail of its own. It takes any user's name."""

import grp
import os
import pwd
import socket
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace

import trustme

from tests.support.stack import eventually

PROGRAM = Path("/usr/sbin/dovecot")
PASSWORD = 'made-up "imap" pass\\word'
_SETTINGS = """
base_dir = {folder}/run
state_dir = {folder}/state
log_path = {folder}/log
protocols = imap
listen = 127.0.0.1, 127.0.0.2
ssl_cert = <{folder}/server.pem
ssl_key = <{folder}/server.pem
default_login_user = {user}
default_internal_user = {user}
default_internal_group = {group}
first_valid_uid = 1
auth_failure_delay = 0
mail_location = maildir:{folder}/mail/%u:LAYOUT=fs
passdb {{
  driver = passwd-file
  args = username_format=anyone {folder}/passwords
}}
userdb {{
  driver = static
  args = uid={user} gid={group} home={folder}/mail/%u
}}
service anvil {{
  chroot =
  unix_listener anvil-auth-penalty {{
    mode = 0
  }}
}}
service imap-login {{
  chroot =
  inet_listener imap {{
    port = {plain}
  }}
  inet_listener imaps {{
    port = {secure}
  }}
}}
"""


@contextmanager
def dovecot():
    assert PROGRAM.exists(), "Install Debian's dovecot-imapd, as `make test-deployment` does"
    # It will not read mail as root.
    user = pwd.getpwuid(os.getuid()) if os.getuid() else pwd.getpwnam("nobody")
    with (
        socket.create_server(("127.0.0.1", 0)) as one,
        socket.create_server(("127.0.0.1", 0)) as other,
    ):
        ports = {"plain": one.getsockname()[1], "secure": other.getsockname()[1]}
    with tempfile.TemporaryDirectory() as name:
        folder, authority = Path(name), trustme.CA()
        os.chown(folder, user.pw_uid, user.pw_gid)
        authority.cert_pem.write_to_path(folder / "authority.pem")
        issued = authority.issue_cert("127.0.0.1", "127.0.0.2")
        issued.private_key_and_cert_chain_pem.write_to_path(folder / "server.pem")
        (folder / "passwords").write_text(f"anyone:{{PLAIN}}{PASSWORD}\n")
        names = {"user": user.pw_name, "group": grp.getgrgid(user.pw_gid).gr_name}
        (folder / "settings").write_text(_SETTINGS.format(folder=folder, **names, **ports))

        def listening():
            with suppress(OSError), socket.create_connection(("127.0.0.1", ports["plain"])):
                return True

        with subprocess.Popen([PROGRAM, "-F", "-c", folder / "settings"]) as process:
            try:
                eventually(listening)
                yield SimpleNamespace(folder=folder, authority=folder / "authority.pem", **ports)
            finally:
                process.terminate()
