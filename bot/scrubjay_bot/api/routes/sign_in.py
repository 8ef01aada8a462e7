"""OAuth's routes, and the page on which a person lets an assistant in."""

import json
import secrets
from collections.abc import Callable
from dataclasses import replace
from html import escape
from typing import Annotated
from urllib.parse import urlsplit

from babel import negotiate_locale
from fastapi import APIRouter, Form, Request
from fastapi.responses import RedirectResponse, Response
from mcp.server.auth.handlers.authorize import AuthorizationHandler
from mcp.server.auth.provider import construct_redirect_uri
from mcp.server.auth.routes import (
    AUTHORIZATION_PATH,
    create_auth_routes,
    create_protected_resource_routes,
)
from mcp.server.auth.settings import AuthSettings, ClientRegistrationOptions, RevocationOptions
from starlette.routing import Route

from scrubjay_bot.actions import assistants
from scrubjay_bot.api.dependencies import Services, Shared
from scrubjay_bot.api.errors import STATUS
from scrubjay_bot.api.oauth import Provider
from scrubjay_bot.api.pages import html_page
from scrubjay_bot.translations import languages, say, translated, written_for
from scrubjay_storage.assistants import SignIn
from scrubjay_storage.errors import Refused

router = APIRouter(include_in_schema=False)

_COOKIE = "scrubjay_sign_in"


def oauth_routes(services: Services, auth: AuthSettings) -> list[Route]:
    """The SDK's own, with a cookie added to the one that a browser opens. None without TLS."""
    if auth.resource_server_url is None:
        return []
    provider = Provider(services)

    async def authorize(request: Request) -> Response:
        browser = secrets.token_urlsafe(32)
        response = await AuthorizationHandler(replace(provider, browser=browser)).handle(request)
        page = response.headers.get("location")
        if page is None:
            cause = json.loads(bytes(response.body))["error_description"]
            return _in_their_language(request, lambda: _unusable(cause))
        if page.startswith(f"{services.settings.outside_url}/sign-in/"):
            scheme, _, path, *_ = urlsplit(page)
            secure = scheme == "https"
            response.set_cookie(_COOKIE, browser, 3600, path=path, secure=secure, httponly=True)
        return response

    served = create_auth_routes(
        provider,
        auth.issuer_url,
        client_registration_options=ClientRegistrationOptions(enabled=True),
        revocation_options=RevocationOptions(enabled=True),
    )
    [about] = create_protected_resource_routes(
        auth.resource_server_url, [auth.issuer_url], resource_name="Scrubjay"
    )
    return [
        *(route for route in served if route.path != AUTHORIZATION_PATH),
        Route(AUTHORIZATION_PATH, authorize, methods=["GET", "POST"]),
        about,
        # Where a client looks if it has not read `WWW-Authenticate`.
        Route("/.well-known/oauth-protected-resource", about.endpoint, methods=["GET", "OPTIONS"]),
    ]


@router.get("/sign-in/{id}")
def show(id: str, request: Request, services: Shared) -> Response:
    browser = request.cookies.get(_COOKIE, "")
    return _in_their_language(
        request, lambda: _consent(assistants.pending(services.database, id, browser))
    )


@router.post("/sign-in/{id}")
def answer(
    id: str,
    request: Request,
    services: Shared,
    code: Annotated[str, Form()] = "",
    cancel: Annotated[bool, Form()] = False,
) -> Response:
    database, browser = services.database, request.cookies.get(_COOKIE, "")

    def serve() -> Response:
        asked = assistants.pending(database, id, browser)
        if cancel:
            assistants.decline(database, id, browser)
            return _back(asked, error="access_denied")
        if grant := assistants.confirm(database, id, browser, code):
            return _back(asked, code=grant)
        return _consent(assistants.pending(database, id, browser), missed=True)

    return _in_their_language(request, serve)


def _back(asked: SignIn, **outcome: str) -> Response:
    url = construct_redirect_uri(asked.callback, **outcome, state=asked.state)
    return RedirectResponse(url, 303, {"Cache-Control": "no-store"})


def _in_their_language(request: Request, serve: Callable[[], Response]) -> Response:
    """The browser's, since nobody is known yet."""
    accepted = request.headers.get("accept-language", "").split(",")
    preferred = [entry.partition(";")[0].strip().lower() for entry in accepted]
    with written_for(negotiate_locale(preferred, languages(), sep="-", aliases={})):
        try:
            return serve()
        except Refused as refusal:
            words = translated(str(refusal), refusal=True)
            return html_page(f"<p>{escape(words)}</p>", STATUS[type(refusal)])


def _unusable(cause: str) -> Response:
    advice = say("I cannot connect this assistant. Remove Scrubjay there, and add it again.")
    return html_page(f"<p>{escape(advice)}</p><small>{escape(cause)}</small>", 400)


def _consent(asked: SignIn, *, missed: bool = False) -> Response:
    title = say("Connect “{name}” to your team's memory?", name=asked.name)
    returns = (
        say("You will return to {site}.", site=asked.site)
        if asked.site
        else say("You will return to a program on this computer.")
    )
    rights = say(
        "It will read what you were given access to, your private notes too, and can propose "
        "things to remember. It can never approve."
    )
    how = say("In Slack or Discord, tell Scrubjay “connect my assistant”. Enter its code here:")
    warning = say("Go on only if you began this yourself. If someone sent you a link, cancel.")
    wrong = say("That code is wrong, used or too old. Check it, or ask for a new one.")
    form = f"""<h1>{escape(title)}</h1><p><b>{escape(returns)}</b></p>
        <small>{escape(asked.callback)}</small><p>{escape(rights)}</p>
        {f'<p role="alert"><b>{escape(wrong)}</b></p>' if missed else ""}
        <label>{escape(how)}<input name="code" required autocomplete="one-time-code"
        autocapitalize="characters" spellcheck="false"></label><small>{escape(warning)}</small>
        <menu><button class="primary">{escape(say("Connect"))}</button>
        <button name="cancel" value="true" formnovalidate>{escape(say("Cancel"))}</button></menu>"""
    return html_page(form, 422 if missed else 200, leads_away=True)
