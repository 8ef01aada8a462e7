"""The manifest from which a team creates its own Slack app."""

import json
from importlib.resources import files
from urllib.parse import quote

OPTIONAL_SCOPES = frozenset({"reactions:write"})
"""An app that was installed without these works all the same."""


def manifest() -> str:
    return files("scrubjay_bot.chat.slack").joinpath("manifest.json").read_text(encoding="utf-8")


def create_app_url() -> str:
    """Slack's page for a new app, with the manifest filled in."""
    compact = json.dumps(json.loads(manifest()), separators=(",", ":"))
    return f"https://api.slack.com/apps?new_app=1&manifest_json={quote(compact, safe='')}"


def bot_scopes() -> frozenset[str]:
    return frozenset(json.loads(manifest())["oauth_config"]["scopes"]["bot"])
