"""One-way routes to a person outside chat."""

from functools import partial

from scrubjay_bot.delivery.apprise import send_by_apprise
from scrubjay_bot.delivery.mail import MailServer, send_mail
from scrubjay_bot.delivery.outbox import Sender
from scrubjay_bot.delivery.webhook import send_webhook
from scrubjay_bot.settings import Settings


def senders(settings: Settings) -> dict[str, Sender]:
    routes: dict[str, Sender] = {
        "webhook": partial(send_webhook, settings.outside_url),
        "apprise": partial(send_by_apprise, settings.outside_url),
    }
    if settings.smtp_url:
        server = MailServer.parse(settings.smtp_url.get_secret_value())
        routes["email"] = partial(send_mail, server, settings.smtp_from, settings.outside_url)
    return routes
