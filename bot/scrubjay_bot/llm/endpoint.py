"""One request to a language model, through its official SDK, within one deadline."""

import asyncio
import importlib
import ipaddress
import time
from dataclasses import dataclass, field
from typing import Any, Self
from urllib.parse import urlsplit

from scrubjay_bot.settings import Settings, SetupError

_PUBLIC_URLS = {"anthropic": "https://api.anthropic.com", "openai": "https://api.openai.com/v1"}
# Room for a model that reasons before it writes.
_MOST_TOKENS = 2000
_REST_SECONDS = 30
# The instructions describe the form too, and either limit on length stands in for the other.
_DROPPABLE = ("schema", "max_completion_tokens", "max_tokens", "reasoning_effort")


class Failure(Exception):
    """The text is fit for the log: it repeats nothing of the request or the reply."""


@dataclass(frozen=True)
class Prompt:
    instructions: str
    example: tuple[str, str]
    """A message and the reply it should get."""
    data: str
    schema: dict[str, object]

    @property
    def turns(self) -> list[Any]:
        said = zip(("user", "assistant", "user"), (*self.example, self.data), strict=True)
        return [{"role": role, "content": content} for role, content in said]


@dataclass
class Endpoint:
    protocol: str
    url: str = field(repr=False)
    model: str
    key: str = field(repr=False)
    seconds: float
    local: bool
    """What is sent to it does not count as leaving the server."""
    room: int
    """Characters in a request."""
    _resting_until: float = field(default=0, init=False)
    _taken: frozenset[str] = field(default=frozenset(), init=False)

    @classmethod
    def of(cls, settings: Settings) -> Self | None:
        if settings.llm is None:
            if settings.llm_url or settings.llm_model or settings.llm_key:
                raise SetupError(
                    "To use a language model, set SCRUBJAY_LLM to anthropic or openai."
                )
            return None
        if not settings.llm_model:
            raise SetupError("SCRUBJAY_LLM needs SCRUBJAY_LLM_MODEL, the name of the model.")
        if not (settings.llm_url or settings.llm_key):
            raise SetupError("SCRUBJAY_LLM needs SCRUBJAY_LLM_KEY, or a server's SCRUBJAY_LLM_URL.")
        url = settings.llm_url or _PUBLIC_URLS[settings.llm]
        host = _host(url)
        if settings.llm_local and host in map(_host, _PUBLIC_URLS.values()):
            raise SetupError(f"SCRUBJAY_LLM_LOCAL is set, but {host} is not your own server.")
        if settings.llm == "anthropic":
            # Its SDK adds the version itself, where OpenAI's expects it in the URL.
            url = url.rstrip("/").removesuffix("/v1")
        # Given no key or URL, the SDKs would take one from variables meant for other programs.
        key = settings.llm_key.get_secret_value().strip() if settings.llm_key else "none"
        local = settings.llm_local or _is_loopback(host)
        return cls(
            settings.llm,
            url,
            settings.llm_model,
            key,
            settings.llm_timeout,
            local,
            settings.llm_context,
        )

    def load(self) -> None:
        """Importing an SDK takes a second or so, which should not come out of the deadline."""
        importlib.import_module(self.protocol)

    def complete(self, request: Prompt) -> str:
        if time.monotonic() < self._resting_until:
            raise Failure("it is left alone for a while after a time-out")
        self.load()
        try:
            # The SDKs' own time-outs start again with every byte that arrives.
            return asyncio.run(asyncio.wait_for(self._complete(request), self.seconds))
        except TimeoutError:
            # Or every asker would wait out a server that hangs.
            self._resting_until = time.monotonic() + _REST_SECONDS
            raise Failure(f"no reply within {self.seconds:g} s") from None
        except Exception as error:  # The SDKs pass a malformed reply on, and anything may follow.
            # Only the kind of error: a server's message may quote the request.
            status = getattr(error, "status_code", None)
            raise Failure(f"HTTP {status}" if status else type(error).__name__) from None

    async def _complete(self, request: Prompt) -> str:
        """Servers differ in what they take. What one refuses is left out, from then on."""
        send = self._anthropic if self.protocol == "anthropic" else self._openai
        options = self._taken or self._first_options()
        while True:
            try:
                reply = await send(request, options)
            except Exception as error:
                droppable = [name for name in _DROPPABLE if name in options]
                if getattr(error, "status_code", None) not in (400, 422) or not droppable:
                    raise
                refusal = str(getattr(error, "body", ""))
                named = [name for name in droppable if name in refusal]
                options = options - {(named or droppable)[0]}
            else:
                # A schema is tried each time: its refusal may have been about this request alone.
                self._taken = options | {"schema"}
                return reply

    def _first_options(self) -> frozenset[str]:
        if self.protocol == "anthropic":
            return frozenset({"schema"})
        if not self.local:
            return frozenset({"schema", "max_completion_tokens"})
        # Ollama heeds only the older limit, and lets a model think past any deadline unless told.
        return frozenset({"schema", "max_tokens", "reasoning_effort"})

    def _options(self, http_client: Any) -> dict[str, Any]:
        # A proxy or a redirect would carry a local request off the server.
        http = http_client(follow_redirects=False, trust_env=not self.local)
        return {"base_url": self.url, "api_key": self.key, "max_retries": 0, "http_client": http}

    async def _anthropic(self, request: Prompt, options: frozenset[str]) -> str:
        from anthropic import AsyncAnthropic, DefaultAsyncHttpxClient, omit

        schema = request.schema if "schema" in options else None
        async with AsyncAnthropic(**self._options(DefaultAsyncHttpxClient)) as client:
            reply = await client.messages.create(
                model=self.model,
                max_tokens=_MOST_TOKENS,
                system=request.instructions,
                messages=request.turns,
                output_config=(
                    {"format": {"type": "json_schema", "schema": schema}} if schema else omit
                ),
            )
        return "".join(block.text for block in reply.content if block.type == "text")

    async def _openai(self, request: Prompt, options: frozenset[str]) -> str:
        from openai import AsyncOpenAI, DefaultAsyncHttpxClient, omit

        schema = request.schema if "schema" in options else None
        older = "max_tokens" in options if self.local else "max_completion_tokens" not in options
        async with AsyncOpenAI(**self._options(DefaultAsyncHttpxClient)) as client:
            reply = await client.chat.completions.create(
                model=self.model,
                max_tokens=_MOST_TOKENS if older else omit,
                max_completion_tokens=omit if older else _MOST_TOKENS,
                reasoning_effort="none" if "reasoning_effort" in options else omit,
                messages=[{"role": "system", "content": request.instructions}, *request.turns],
                response_format=(
                    {
                        "type": "json_schema",
                        "json_schema": {"name": "answer", "schema": schema, "strict": True},
                    }
                    if schema
                    else omit
                ),
            )
        return str(reply.choices[0].message.content or "")


def _host(url: str) -> str:
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return parts.hostname
    except ValueError:
        pass
    raise SetupError("SCRUBJAY_LLM_URL needs an http or https URL: http://localhost:11434/v1, say.")


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
