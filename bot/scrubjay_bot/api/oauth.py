"""What the SDK's authorization server asks of Scrubjay. The SDK checks clients and PKCE."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from anyio import CapacityLimiter, to_thread
from mcp.server.auth.provider import (
    AccessToken,
    AuthorizationCode,
    AuthorizationParams,
    AuthorizeError,
    OAuthAuthorizationServerProvider,
    RefreshToken,
    RegistrationError,
    TokenError,
)
from mcp.shared.auth import OAuthClientInformationFull, OAuthToken
from pydantic import AnyUrl

from scrubjay_bot.actions.assistants import first_tokens, next_tokens
from scrubjay_bot.api import callbacks
from scrubjay_bot.api.dependencies import Services
from scrubjay_bot.api.mcp_server import Verifier
from scrubjay_storage import assistants
from scrubjay_storage.assistants import SignIn, Tokens
from scrubjay_storage.errors import Invalid

T = TypeVar("T")

# As long as the SQL function `current_agent` takes an access token.
_ACCESS_SECONDS = 3600
_LARGEST = 4000
_KEPT = {"client_id", "client_secret", "client_name", "redirect_uris", "grant_types"}
_KEPT |= {"token_endpoint_auth_method"}


class _Client(OAuthClientInformationFull):
    def validate_scope(self, requested_scope: str | None) -> list[str] | None:
        """Some ask for names of their own, which they did not register. None opens anything."""
        return (requested_scope or "").split()

    def validate_redirect_uri(self, redirect_uri: AnyUrl | None) -> AnyUrl:
        registered = self.redirect_uris or ()
        if redirect_uri and any(callbacks.is_same(redirect_uri, url) for url in registered):
            return redirect_uri
        return super().validate_redirect_uri(redirect_uri)


@dataclass(frozen=True)
class Provider(OAuthAuthorizationServerProvider[AuthorizationCode, RefreshToken, AccessToken]):
    services: Services
    browser: str = ""
    """The cookie of the browser that is being sent to the consent page."""
    threads: CapacityLimiter = field(default_factory=lambda: CapacityLimiter(2))
    """These routes need no token, so they must not use up the connections."""

    async def _run(self, query: Callable[..., T], *arguments: Any) -> T | None:
        """None also for text that Postgres cannot hold, and so does not hold."""

        def work() -> T:
            with self.services.database.transaction() as tx:
                return query(tx, *arguments)

        try:
            return await to_thread.run_sync(work, limiter=self.threads)
        except Invalid:
            return None

    def _allowed(self, client: OAuthClientInformationFull) -> list[AnyUrl]:
        listed = self.services.settings.callbacks
        return [url for url in client.redirect_uris or () if callbacks.is_allowed(url, listed)]

    async def register_client(self, client_info: OAuthClientInformationFull) -> None:
        client_info.redirect_uris = self._allowed(client_info)
        if not client_info.redirect_uris:
            raise RegistrationError(
                "invalid_redirect_uri",
                "A sign-in may not return there. "
                "The server's operator can add the address to SCRUBJAY_ASSISTANT_CALLBACKS.",
            )
        if fault := _unfit(client_info.model_dump_json(include=_KEPT)):
            raise RegistrationError("invalid_client_metadata", fault)
        client, resource = client_info.client_id, self.services.settings.mcp_url
        kept = client_info.model_dump(mode="json", include=_KEPT)
        await self._run(assistants.register, client, resource, kept)

    async def get_client(self, client_id: str) -> OAuthClientInformationFull | None:
        found = await self._run(assistants.registration, client_id, self.services.settings.mcp_url)
        if found is None:
            return None
        client = _Client.model_validate(found)
        # The operator may have taken an address off the list since.
        client.redirect_uris = self._allowed(client)
        return client if client.redirect_uris else None

    async def authorize(
        self, client: OAuthClientInformationFull, params: AuthorizationParams
    ) -> str:
        url, resource = self.services.settings.outside_url, self.services.settings.mcp_url
        ours = (AnyUrl(address) for address in (url, resource))
        if params.resource and params.resource.rstrip("/") not in (
            str(u).rstrip("/") for u in ours
        ):
            raise AuthorizeError("invalid_target", f"Tokens are issued only for {resource}.")
        if fault := _unfit(params.model_dump_json()):
            raise AuthorizeError("invalid_request", fault)
        name = "".join(filter(str.isprintable, " ".join((client.client_name or "").split())))
        request = SignIn(
            name[:60] or "Assistant",
            callbacks.site(params.redirect_uri),
            str(params.redirect_uri),
            params.redirect_uri_provided_explicitly,
            params.state,
            params.code_challenge,
            params.scopes or [],
        )
        sign_in = await self._run(assistants.begin, client.client_id, self.browser, request)
        return f"{url}/sign-in/{sign_in}"

    async def load_authorization_code(
        self, client: OAuthClientInformationFull, authorization_code: str
    ) -> AuthorizationCode | None:
        request = await self._run(assistants.granted, client.client_id, authorization_code)
        if request is None:
            return None
        return AuthorizationCode(
            code=authorization_code,
            client_id=client.client_id,
            scopes=request.scopes,
            # Postgres has judged that, by its own clock.
            expires_at=math.inf,
            code_challenge=request.challenge,
            redirect_uri=AnyUrl(request.callback),
            redirect_uri_provided_explicitly=request.callback_given,
        )

    async def exchange_authorization_code(
        self, client: OAuthClientInformationFull, authorization_code: AuthorizationCode
    ) -> OAuthToken:
        tokens = first_tokens()
        done = await self._run(
            assistants.connect, client.client_id, authorization_code.code, tokens
        )
        return _issued(done, tokens, authorization_code.scopes)

    async def load_refresh_token(
        self, client: OAuthClientInformationFull, refresh_token: str
    ) -> RefreshToken | None:
        scopes = await self._run(assistants.scopes_of, client.client_id, refresh_token)
        if scopes is None:
            return None
        return RefreshToken(token=refresh_token, client_id=client.client_id, scopes=scopes)

    async def exchange_refresh_token(
        self, client: OAuthClientInformationFull, refresh_token: RefreshToken, scopes: list[str]
    ) -> OAuthToken:
        tokens = next_tokens(refresh_token.token)
        done = await self._run(assistants.renew, client.client_id, refresh_token.token, tokens)
        return _issued(done, tokens, scopes)

    async def load_access_token(self, token: str) -> AccessToken | None:
        return await Verifier(self.services).verify_token(token)

    async def revoke_token(self, token: AccessToken | RefreshToken) -> None:
        await self._run(assistants.sign_out, token.token)


def _unfit(json: str) -> str | None:
    if len(json.encode()) > _LARGEST:
        return f"It may have at most {_LARGEST} bytes."
    return "It holds a NUL character." if r"\u0000" in json else None


def _issued(done: bool | None, tokens: Tokens, scopes: list[str]) -> OAuthToken:
    if not done:
        raise TokenError("invalid_grant", "It has been used, or its sign-in has ended.")
    return OAuthToken(
        access_token=tokens.access,
        refresh_token=tokens.refresh,
        expires_in=_ACCESS_SECONDS,
        scope=" ".join(scopes) or None,
    )
