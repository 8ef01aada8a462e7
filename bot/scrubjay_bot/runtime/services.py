"""The processes that face people and agents, each under its own login."""

import threading

from scrubjay_bot.actions.questions import Answerer
from scrubjay_bot.actions.upgrades import give_notices
from scrubjay_bot.chat.dispatcher import Dispatcher
from scrubjay_bot.chat.gateway import Gateway
from scrubjay_bot.monitoring import metrics
from scrubjay_bot.monitoring.canary import keep_watch
from scrubjay_bot.monitoring.health import keep_pulse
from scrubjay_bot.runtime import probes
from scrubjay_bot.runtime.logins import Logins
from scrubjay_bot.settings import Settings, SetupError
from scrubjay_storage import blockers
from scrubjay_storage.database import USUAL_SECONDS
from scrubjay_storage.schema import Login


def serve_api(settings: Settings) -> None:
    import uvicorn

    from scrubjay_bot.api.app import create_app

    metrics.serve(settings)
    with Logins.of(settings).open(Login.API, size=8, seconds=USUAL_SECONDS) as database:
        keep_pulse(database, "api")
        answerer = Answerer.of(settings)
        give_notices(database, settings)
        threading.Thread(target=keep_watch, args=[database, answerer.builtin], daemon=True).start()
        uvicorn.run(
            create_app(database, answerer, settings),
            host=settings.host,
            port=settings.port,
            log_config=None,
            # Paths hold the tokens of email links.
            access_log=False,
            timeout_graceful_shutdown=3,
        )


def serve_chat(settings: Settings, platform: str, gateway: Gateway | None = None) -> None:
    metrics.serve(settings)
    answerer = Answerer.of(settings)
    threading.Thread(target=answerer.warm_up, daemon=True).start()
    with Logins.of(settings).open(Login.GATEWAY, size=8, seconds=USUAL_SECONDS) as database:
        try:
            gateway = gateway or _gateway(settings, platform)
            probes.serve_for_gateway(settings, platform, gateway.link.up.is_set)
            Dispatcher(platform, gateway, database, answerer).serve()
        except SetupError as error:
            with database.transaction() as tx:
                summary = f"Scrubjay cannot connect to {platform}. {error}"[:2000]
                blockers.report_trouble(tx, f"connect:{platform}", summary)
            raise


def _gateway(settings: Settings, platform: str) -> Gateway:
    if platform == "slack":
        from scrubjay_bot.chat.slack.gateway import SlackGateway

        return SlackGateway(settings)
    from scrubjay_bot.chat.discord.gateway import DiscordGateway

    return DiscordGateway(settings)
