"""What can be wrong with the two tokens, and how the operator puts it right."""

from slack_sdk.errors import SlackApiError

from scrubjay_bot.chat.slack.api import (
    NETWORK_ERRORS,
    TIMEOUT_SECONDS,
    Refusal,
    WebApi,
    unreachable,
    usable_token,
)
from scrubjay_bot.chat.slack.setup import OPTIONAL_SCOPES, bot_scopes
from scrubjay_bot.network import deadline
from scrubjay_bot.settings import Settings, SetupError
from scrubjay_bot.translations import stored

_BOT = "SCRUBJAY_SLACK_BOT_TOKEN"
_APP = "SCRUBJAY_SLACK_APP_TOKEN"
_FIX = {
    _BOT: "Copy the Bot User OAuth Token (xoxb-…) from the app's Install App page at "
    "https://api.slack.com/apps.",
    _APP: "Generate an app-level token (xapp-…) with the scope connections:write on the app's "
    "Basic Information page at https://api.slack.com/apps.",
}
_REJECTIONS = frozenset(
    {
        "account_inactive",
        "forbidden_team",
        "invalid_auth",
        "missing_scope",
        "not_allowed_token_type",
        "not_authed",
        "token_expired",
        "token_revoked",
    }
)


def checked_app_token(settings: Settings) -> str:
    """The app-level token, provided that both tokens look like what they should be."""
    bot = usable_token(settings.slack_bot_token) or ""
    app = usable_token(settings.slack_app_token) or ""
    if bot.startswith("xapp-") and app.startswith("xoxb-"):
        raise SetupError(f"{_BOT} and {_APP} are swapped: the bot token is the xoxb-… one.")
    for name, given, token, prefix in (
        (_BOT, settings.slack_bot_token, bot, "xoxb-"),
        (_APP, settings.slack_app_token, app, "xapp-"),
    ):
        if not token.startswith(prefix):
            fault = "is not the right kind of token" if given else "is not set"
            raise SetupError(f"{name} {fault}. {_FIX[name]}")
    return app


def check_bot_token(api: WebApi) -> None:
    try:
        granted = api.identify().scopes
    except Refusal as refusal:
        _raise_if_rejected(_BOT, refusal)
        raise
    if granted is not None and (missing := sorted(bot_scopes() - OPTIONAL_SCOPES - granted)):
        raise SetupError(
            f"The Slack app lacks these scopes: {', '.join(missing)}. Paste the output of "
            "`scrubjay slack manifest` into its App Manifest page, then reinstall the app."
        )


def advice(api: WebApi) -> str | None:
    """What the app would be better for."""
    granted = api.identity.scopes
    if granted is None or not (missing := sorted(OPTIONAL_SCOPES - granted)):
        return None
    return stored(
        "The Slack app lacks the scope {0}, so I cannot show in a DM that I am working. All else "
        "works. To add it, paste the output of `scrubjay slack manifest` into the app's App "
        "Manifest page, reinstall the app and restart Scrubjay.",
        ", ".join(missing),
    )


def check_both(settings: Settings) -> None:
    app, api = checked_app_token(settings), WebApi(settings)
    check_bot_token(api)
    try:
        # It hands out an address, and opens no connection that would take events.
        with deadline(TIMEOUT_SECONDS):
            api.client().apps_connections_open(app_token=app)
    except SlackApiError as error:
        refusal = Refusal("apps.connections.open", error.response)
        raise_if_app_token_rejected(refusal)
        raise refusal from None
    except NETWORK_ERRORS as error:
        raise unreachable(error) from None


def raise_if_app_token_rejected(refusal: Refusal) -> None:
    _raise_if_rejected(_APP, refusal)


def _raise_if_rejected(name: str, refusal: Refusal) -> None:
    if refusal.code in _REJECTIONS:
        raise SetupError(f"Slack rejected {name} ({refusal.code}). {_FIX[name]}") from None
