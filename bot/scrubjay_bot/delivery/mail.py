"""Email over SMTP."""

import smtplib
import ssl
from contextlib import closing, suppress
from dataclasses import dataclass, field
from email.message import EmailMessage
from email.utils import formatdate, parseaddr
from urllib.parse import unquote, urlsplit

from scrubjay_bot.cards.card import Card
from scrubjay_bot.cards.plain import printable
from scrubjay_bot.delivery.body import body
from scrubjay_bot.delivery.courier import DeliveryError
from scrubjay_bot.settings import SetupError
from scrubjay_storage.deliveries import Delivery

_TIMEOUT = 10


@dataclass(frozen=True)
class MailServer:
    host: str
    port: int
    tls_from_start: bool
    user: str
    password: str = field(repr=False)

    @classmethod
    def parse(cls, url: str) -> "MailServer":
        with suppress(ValueError):
            parts = urlsplit(url)
            if parts.scheme in ("smtp", "smtps") and parts.hostname:
                tls = parts.scheme == "smtps"
                port = parts.port or (465 if tls else 587 if parts.username else 25)
                login = unquote(parts.username or ""), unquote(parts.password or "")
                return cls(parts.hostname, port, tls, *login)
        raise SetupError(
            "SCRUBJAY_SMTP_URL must be like smtp://user:password@host:587 or smtps://…"
        )

    def send(self, message: EmailMessage, recipient: str) -> None:
        # Made only when needed, since reading the certificates is the slowest part of a send.
        tls = ssl.create_default_context
        session = (
            smtplib.SMTP_SSL(self.host, self.port, timeout=_TIMEOUT, context=tls())
            if self.tls_from_start
            else smtplib.SMTP(self.host, self.port, timeout=_TIMEOUT)
        )
        with closing(session):
            session.ehlo()
            # A relay on this machine seldom has a certificate that would verify.
            local = self.host in ("localhost", "127.0.0.1", "::1")
            offered = session.has_extn("starttls")
            if offered and (self.user or not local):
                session.starttls(context=tls())
            elif self.user and not (local or self.tls_from_start):
                raise DeliveryError("the mail server offers no TLS to log in over", permanent=True)
            if self.user:
                session.login(self.user, self.password)
            session.send_message(message, to_addrs=[recipient])
            # The mail is taken by now, so a rough goodbye is no failure.
            with suppress(OSError):
                session.quit()


def send_mail(
    server: MailServer, sender: str, base_url: str, delivery: Delivery, card: Card
) -> None:
    message = EmailMessage()
    message["From"] = sender
    message["To"] = delivery.address
    # Python would decode an encoded word in someone's text, line breaks and all.
    message["Subject"] = " ".join(printable(card.summary).split()).replace("=?", "= ?")
    message["Date"] = formatdate(usegmt=True)
    # The same on every attempt, so that mail programs fold a repeat.
    message["Message-ID"] = f"<{delivery.id}@{parseaddr(sender)[1].rpartition('@')[2]}>"
    message["Auto-Submitted"] = "auto-generated"
    text = body(base_url, delivery, card)
    # Unwrapped where SMTP allows, so that the link survives in one piece.
    plain = text.isascii() and max(map(len, text.split("\n"))) < 990
    message.set_content(text, cte="7bit" if plain else "quoted-printable")
    try:
        server.send(message, delivery.address)
    except smtplib.SMTPRecipientsRefused as error:
        code = next(iter(error.recipients.values()))[0]
        raise DeliveryError(f"the address was refused ({code})", permanent=code >= 500) from None
    except smtplib.SMTPResponseException as error:
        code = error.smtp_code
        raise DeliveryError(f"the mail server answered {code}", permanent=code >= 500) from None
    except (ssl.SSLCertVerificationError, smtplib.SMTPNotSupportedError) as error:
        raise DeliveryError(f"the mail server will not do: {error}", permanent=True) from None
    except OSError as error:
        raise DeliveryError(f"the mail server could not be reached: {error}") from None
