"""A hosted assistant's side of OAuth, step by step, with its person's browser.

No redirect is followed to another server.
"""

import re
from contextlib import ExitStack

import httpx
from mcp.client.auth import PKCEParameters

from tests.support.mcp_client import TRUST

CALLBACK = "https://claude.ai/api/mcp/auth_callback"
CODE = re.compile(r"\b[A-Z\d]{4}-[A-Z\d]{4}-[A-Z\d]{4}\b")


def returned(response):
    """What a redirect hands the client."""
    return dict(httpx.URL(response.headers["location"]).params)


class Assistant(ExitStack):
    def __init__(self, url, **metadata):
        super().__init__()
        self.url, self.pkce = url, PKCEParameters.generate()
        self.server, self.browser = (
            self.enter_context(
                httpx.Client(base_url=url, trust_env=False, verify=TRUST, timeout=60)
            )
            for _ in range(2)
        )
        metadata = {"client_name": "Claude", "redirect_uris": [CALLBACK], **metadata}
        self.callback = metadata["redirect_uris"][0]
        self.registered = self.server.post("/register", json=metadata).json()

    def authorize(self, **more):
        asked = {
            "response_type": "code",
            "client_id": self.registered["client_id"],
            "redirect_uri": self.callback,
            "code_challenge": self.pkce.code_challenge,
            "code_challenge_method": "S256",
            "resource": f"{self.url}/mcp",
            "state": "a b&c",
        }
        response = self.browser.get("/authorize", params=asked | more)
        self.page = response.headers.get("location")
        return response

    def enter(self, code):
        assert self.page.startswith(self.url)
        return self.browser.post(self.page, data={"code": code})

    def post(self, path, **form):
        own = {name: self.registered.get(name) for name in ("client_id", "client_secret")}
        return self.server.post(path, data=own | form)

    def _tokens(self, **form):
        response = self.post("/token", **form)
        if response.is_success:
            self.tokens = response.json()
        return response

    def exchange(self, grant, **more):
        form = {"redirect_uri": self.callback, "code_verifier": self.pkce.code_verifier, **more}
        return self._tokens(grant_type="authorization_code", code=grant, **form)

    def sign_in(self, code, **more):
        self.authorize(**more)
        return self.exchange(returned(self.enter(code))["code"]).json()

    def refresh(self, token=None, **more):
        token = token or self.tokens["refresh_token"]
        return self._tokens(grant_type="refresh_token", refresh_token=token, **more)

    def is_let_in(self, token=None):
        bearer = {"Authorization": f"Bearer {token or self.tokens['access_token']}"}
        statuses = (
            self.server.get("/v1/scopes", headers=bearer).status_code,
            self.server.post("/mcp", json={}, headers=bearer).status_code,
        )
        assert statuses.count(401) != 1, statuses
        return statuses[0] == 200
