"""Settings, from `SCRUBJAY_*` variables or a `.env` file in the working directory."""

import os
from pathlib import Path
from typing import Literal

from pydantic import AliasChoices, AnyUrl, Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

LOOPBACK = ("localhost", "127.0.0.1", "[::1]")


class SetupError(Exception):
    """Something only the operator can put right. The text says what, and how."""


def _user_folder(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / default) / "scrubjay"


def _addresses(listed: str) -> list[AnyUrl]:
    entries = listed.replace(",", " ").split()
    return [AnyUrl(entry) for entry in entries if entry.lower() != "none"]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="SCRUBJAY_",
        env_file=".env",
        env_file_encoding="utf-8-sig",
        env_ignore_empty=True,
        extra="ignore",
        frozen=True,
        populate_by_name=True,
    )

    home: Path = Field(default_factory=lambda: _user_folder("XDG_DATA_HOME", ".local/share"))
    cache: Path = Field(default_factory=lambda: _user_folder("XDG_CACHE_HOME", ".cache"))
    host: str = "127.0.0.1"
    port: int = Field(8470, ge=1, le=65535)
    public_url: str | None = None
    assistant_callbacks: str = (
        "https://claude.ai/api/mcp/auth_callback, https://claude.com/api/mcp/auth_callback, "
        "https://chatgpt.com/connector_platform_oauth_redirect, https://chatgpt.com/connector/oauth/"
    )
    """Where a sign-in may return to, besides the person's own computer."""
    database_url: SecretStr | None = None
    redis_url: SecretStr | None = None
    redis_master: str = "mymaster"
    """The name that Sentinel knows it by."""
    requests_per_minute: int = Field(30_000, ge=1)
    metrics_port: int | None = Field(None, ge=1, le=65532)
    log_format: Literal["text", "json"] = "text"
    cli_decisions: bool = False
    monitor_url: SecretStr | None = None
    terminal_chat: bool = False
    """Set for the sample team, whose cards go to the terminal."""

    embedder: str = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    english_embedder: str = "sentence-transformers/all-MiniLM-L6-v2"
    reranker: str = "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1"
    english_reranker: str = "cross-encoder/ms-marco-MiniLM-L6-v2"
    verifier: str = "cross-encoder/qnli-electra-base"
    reader: str = "deepset/roberta-base-squad2"
    examiner: str = "google/flan-t5-large"

    weights: Path | None = None
    """The built-in reader's, from `scrubjay eval --fit`, in place of those that ship."""

    llm: Literal["anthropic", "openai"] | None = None
    llm_model: str | None = None
    llm_url: str | None = None
    llm_key: SecretStr | None = None
    llm_timeout: float = Field(15, gt=0, le=600)
    llm_context: int = Field(32_000, ge=4000, le=1_000_000)
    """Characters in a request to it."""
    llm_local: bool = False
    """The endpoint is the team's own, though it is not on loopback."""

    smtp_url: SecretStr | None = None
    smtp_from: str = "scrubjay@localhost"

    slack_bot_token: SecretStr | None = None
    slack_app_token: SecretStr | None = None
    slack_api_url: str = Field(
        "https://slack.com/api/",
        validation_alias=AliasChoices("SCRUBJAY_SLACK_API_URL", "SLACK_API_URL"),
    )

    discord_token: SecretStr | None = None
    discord_server: int | None = None
    discord_role: int | None = None
    discord_api_url: str | None = None
    discord_gateway_url: str | None = None

    notion_token: SecretStr | None = None
    notion_api_url: str = "https://api.notion.com"
    drive_key: SecretStr | None = None
    """A service account's JSON key, or its path."""
    drive_api_url: str = "https://www.googleapis.com/drive/v3/"
    confluence_email: str | None = None
    confluence_token: SecretStr | None = None
    confluence_api_url: str | None = None
    """In place of the site's own address, which a token with scopes may not use."""
    imap_password: SecretStr | None = None
    git_read_token: SecretStr | None = None
    """For syncs. `git_token` may write, so the process that converts files never has it."""
    git_token: SecretStr | None = None

    @field_validator("home", "cache")
    @classmethod
    def _absolute(cls, path: Path) -> Path:
        return path.expanduser().resolve()

    @field_validator("assistant_callbacks")
    @classmethod
    def _readable(cls, listed: str) -> str:
        _addresses(listed)
        return listed

    @property
    def callbacks(self) -> list[AnyUrl]:
        return _addresses(self.assistant_callbacks)

    @property
    def local_url(self) -> str:
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(self.host, self.host)
        return f"http://[{host}]:{self.port}" if ":" in host else f"http://{host}:{self.port}"

    @property
    def outside_url(self) -> str:
        return (self.public_url or self.local_url).rstrip("/")

    @property
    def mcp_url(self) -> str:
        return f"{self.outside_url}/mcp"

    @property
    def signs_in(self) -> bool:
        """OAuth needs TLS, except on loopback."""
        url = AnyUrl(self.outside_url)
        return (url.scheme == "https" or url.host in LOOPBACK) and not (url.query or url.fragment)

    @property
    def platforms(self) -> list[str]:
        """The chat platforms that have been given tokens."""
        tokens = {
            "slack": self.slack_bot_token or self.slack_app_token,
            "discord": self.discord_token,
        }
        return [name for name, token in tokens.items() if token]


def load_settings() -> Settings:
    try:
        return Settings(_env_file=os.environ.get("SCRUBJAY_ENV_FILE", ".env"))
    except ValidationError as error:
        faults = (f"SCRUBJAY_{str(e['loc'][0]).upper()}: {e['msg']}" for e in error.errors())
        raise SetupError("; ".join(faults)) from None
