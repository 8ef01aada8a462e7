"""OAuth, from pasting the address to being disconnected."""

import asyncio
import itertools
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta

import httpx
import httpx2
import psycopg
import pytest
from mcp import Client
from mcp.client.oauth import BrowserAuth
from mcp.client.streamable_http import streamable_http_client
from pydantic import AnyUrl

from scrubjay_bot.actions import agents, assistants, people
from scrubjay_bot.api import callbacks
from scrubjay_bot.client import redact
from scrubjay_bot.settings import Settings, SetupError, load_settings
from scrubjay_storage.errors import Conflict, Forbidden
from scrubjay_storage.schema import Login
from tests.support import everything
from tests.support.assistant import CALLBACK, Assistant, returned
from tests.support.escalation import serving

_numbers = itertools.count()


@pytest.fixture(scope="module")
def team(new_team):
    with new_team() as team, serving(team) as team.url:
        team.now = datetime.now(UTC)
        yield team


def later(team, **time):
    team.now += timedelta(**time)
    team.set_clock(team.now)


@pytest.fixture
def name(team):
    team.add(name := f"ada{next(_numbers)}", slack=f"U{name.upper()}")
    return name


@pytest.fixture
def code(team, name):
    return lambda: assistants.new_code(team.person(name))


@pytest.fixture
def assistant(team):
    """Each test comes from an address of its own, as a proxy would report it."""
    address = f"192.0.2.{next(_numbers)}"

    def make(url=None, **metadata):
        made = held.enter_context(Assistant(url or team.url, **metadata))
        made.browser.headers["X-Forwarded-For"] = address
        return made

    with ExitStack() as held:
        yield make


@pytest.fixture
def claude(assistant):
    return assistant()


def test_the_sdks_client_needs_only_the_address_and_renews_its_token(team, name, code):
    opened = []

    async def consent(url):
        async with httpx.AsyncClient(follow_redirects=True, trust_env=False) as browser:
            page = await browser.get(url)
            assert "a program on this computer" in page.text
            await browser.post(page.url, data={"code": f" {code().lower()} "})

    async def open_url(url):
        opened.append(asyncio.create_task(consent(url)))

    async def run():
        auth = BrowserAuth("Desk Helper", open_url=open_url)
        async with (
            httpx2.AsyncClient(auth=auth, trust_env=False) as http,
            Client(streamable_http_client(f"{team.url}/mcp", http_client=http)) as client,
        ):
            await asyncio.gather(*opened)
            later(team, minutes=61)
            note = {"scope": f"private/{name}", "kind": "fact", "text": "Utknąłem."}
            return (await client.call_tool("propose", note)).structured_content

    proposal = asyncio.run(asyncio.wait_for(run(), 60))
    assert (proposal["status"], proposal["proposed_by"]) == ("pending", "desk-helper-1")
    assert len(opened) == 1
    assert team.sql("select 1 from blockers where written_down") == [], "its person is there"


def test_a_refusal_leads_to_the_metadata_and_fixed_tokens_still_work(team, name, claude):
    refused = claude.server.post("/mcp", json={})
    about = f"{team.url}/.well-known/oauth-protected-resource"
    assert refused.status_code == 401 and f'"{about}/mcp"' in refused.headers["www-authenticate"]
    assert claude.server.get(about).json()["authorization_servers"] == [team.url]
    offered = claude.server.get("/.well-known/oauth-authorization-server").json()
    assert offered["code_challenge_methods_supported"] == ["S256"]

    fixed = team.token("fixed", name)
    claude.post("/revoke", token=fixed)
    assert claude.is_let_in(fixed)


def test_the_page_names_the_client_as_text_and_cancel_tells_it(assistant):
    client = assistant(client_name="<b>Cla\u202eude</b>")
    client.authorize()
    page = client.browser.get(client.page)
    assert "“&lt;b&gt;Claude&lt;/b&gt;”" in page.text and "return to claude.ai" in page.text
    assert "Połącz" in client.browser.get(client.page, headers={"Accept-Language": "pl-PL"}).text

    declined = client.browser.post(client.page, data={"cancel": "true"})
    assert returned(declined) == {"error": "access_denied", "state": "a b&c"}
    assert client.browser.get(client.page).status_code == 404


def test_a_link_from_someone_else_completes_nothing(assistant, claude, code):
    elsewhere = assistant(redirect_uris=["https://elsewhere.example/back"]).registered
    assert "SCRUBJAY_ASSISTANT_CALLBACKS" in elsewhere["error_description"]
    mixed = assistant(redirect_uris=["https://elsewhere.example/back", CALLBACK])
    assert mixed.authorize().status_code == 400 and mixed.page is None

    claude.authorize()
    other, mine = assistant(), code()
    other.page = claude.page
    assert "began in another browser" in other.enter(mine).text
    assert "access_token" in other.sign_in(mine)
    assert "Enter its code" in claude.browser.get(claude.page).text


@pytest.mark.parametrize(
    ("url", "allowed"),
    [
        ("https://chatgpt.com/connector/oauth/Ab3_x", True),
        ("http://[::1]:5000/back", True),
        ("https://chatgpt.com/connector/oauth/../../share", False),
        ("https://chatgpt.com/connector/oauth/..%2f", False),
        (f"{CALLBACK}?next=elsewhere", False),
        (f"{CALLBACK}/more", False),
        ("https://claude.ai.elsewhere.example/api/mcp/auth_callback", False),
        ("http://localhost@elsewhere.example/", False),
        ("javascript://localhost/", False),
    ],
)
def test_where_a_sign_in_may_return(url, allowed):
    listed = Settings(_env_file=None).callbacks
    assert callbacks.is_allowed(AnyUrl(url), listed) is allowed


def test_the_operator_chooses_the_callbacks(monkeypatch):
    for given, count in [("none", 0), ("https://a.example/back, editor://auth/back", 2)]:
        monkeypatch.setenv("SCRUBJAY_ASSISTANT_CALLBACKS", given)
        assert len(Settings(_env_file=None).callbacks) == count
    monkeypatch.setenv("SCRUBJAY_ASSISTANT_CALLBACKS", "claude.ai")
    with pytest.raises(SetupError, match=r"ASSISTANT_CALLBACKS: .* valid URL"):
        load_settings()


def test_the_bots_code_expires_is_used_once_and_is_rationed(team, claude, code):
    claude.authorize()
    replaced, old = code(), code()
    assert claude.enter(replaced).status_code == 422
    later(team, minutes=10)
    assert claude.enter(old).status_code == 422
    claude.sign_in(used := code())

    claude.authorize()
    assert [claude.enter(used).status_code for _ in range(5)] == [422] * 4 + [403]
    assert "too many wrong codes" in claude.enter(code()).text
    with pytest.raises(Conflict, match="five codes"):
        [code() for _ in range(4)]
    with pytest.raises(Forbidden, match="Only a member"):
        assistants.new_code(team.add("guest", guest=True))


def test_a_grant_needs_its_client_and_verifier_and_is_spent_once(team, assistant, claude, code):
    claude.authorize()
    claude.enter(typed := code())
    grant = returned(claude.enter(typed))["code"]
    assert claude.exchange(grant, code_verifier="x" * 43).status_code == 400
    assert assistant().exchange(grant, code_verifier=claude.pkce.code_verifier).status_code == 400
    assert [claude.exchange(grant).status_code for _ in range(2)] == [200, 400]

    secrets = [grant, claude.tokens["access_token"], claude.tokens["refresh_token"]]
    stored = str(everything.portrait(team))
    assert not any(secret[:40] in stored for secret in [*secrets, typed.replace("-", "")])
    assert all(secret[-20:] not in redact(secret) for secret in secrets[1:])

    claude.authorize()
    grant = returned(claude.enter(code()))["code"]
    later(team, minutes=5)
    assert claude.exchange(grant).status_code == 400


def test_tokens_are_for_this_server_alone(team, claude, code):
    assert returned(claude.authorize(resource="https://b.example/mcp"))["error"] == "invalid_target"
    claude.sign_in(code(), resource=f"{team.url}/mcp/")
    with serving(team) as claude.server.base_url:
        assert not claude.is_let_in() and claude.refresh().status_code == 401


def test_a_clients_own_scope_names_and_a_new_local_port_are_taken(assistant, code):
    client = assistant(redirect_uris=["http://localhost:1/back"], token_endpoint_auth_method="none")
    client.callback = "http://localhost:2/back"
    assert client.sign_in(code(), scope="offline_access")["scope"] == "offline_access"
    assert client.refresh(scope="offline_access").is_success


def test_a_refresh_token_that_comes_again_later_ends_the_sign_in(team, claude, code):
    first = claude.sign_in(code())
    claude.refresh()
    assert not claude.is_let_in(first["access_token"])
    assert claude.refresh(first["refresh_token"]).status_code == 400 and claude.is_let_in()

    later(team, minutes=61)
    assert not claude.is_let_in() and claude.refresh().is_success
    later(team, minutes=2)
    claude.refresh(first["refresh_token"])
    assert not claude.is_let_in() and claude.refresh().status_code == 400
    assert team.sql("select id from errands where facts ->> 'text' ~ 'may have copied'")


@pytest.mark.parametrize("how", ["access_token", "refresh_token", "operator", "heir", "idle"])
def test_each_way_of_ending_ends_both_tokens(team, name, claude, code, how):
    tokens = claude.sign_in(code())
    [connected] = assistants.connected(team.person(name))
    if how == "operator":
        agents.rotate_token(team.operator, connected.agent)
    elif how == "heir":
        team.add("heir")
        people.deactivate(team.operator, name, "heir")
    elif how == "idle":
        later(team, days=90)
    else:
        claude.post("/revoke", token=tokens[how])
    assert not claude.is_let_in() and claude.refresh().status_code == 400
    assert assistants.connected(team.person(name)) == []


def test_signing_in_again_resumes_ones_own_agent_and_nobody_elses(team, name, assistant, code):
    ada, bob, first = team.person(name), team.add("bob"), assistant()
    first.sign_in(code())
    [before] = assistants.connected(ada)
    agents.revoke_own_token(ada, before.agent)
    first.sign_in(assistants.new_code(bob))
    for _ in range(2):
        assistant().sign_in(code())
    names = [a.agent for a in (*assistants.connected(ada), *assistants.connected(bob))]
    assert len(set(names)) == 3 and before.agent in names[:2]


def test_the_http_login_cannot_make_itself_a_code(team):
    with team.connect(Login.API) as api, pytest.raises(psycopg.errors.InsufficientPrivilege):
        api.execute("select add_sign_in_code('AAAA')")


@pytest.mark.deployment
def test_what_anyone_can_store_is_bounded(team, assistant, claude, code):
    claude.sign_in(code())
    assert "4000 bytes" in assistant(client_name="x" * 5000).registered["error_description"]
    assert "NUL" in assistant(client_name="\0").registered["error_description"]
    assert returned(claude.authorize(state="\0"))["error"] == "invalid_request"
    assert "add it again" in claude.authorize(client_id="\0").text

    later(team, seconds=1)
    team.sql("""insert into oauth_clients select n, '', '{}' from generate_series(1, 1100) as n;
                insert into sign_ins (client_id, browser_sha256, request)
                select client_id, '', '{}' from (table assistants limit 1) as a,
                generate_series(1, 1100)""")
    assistant().authorize()
    assert team.sql("""
        select (select count(*) from sign_ins where person_id is null) as waiting, count(*)
        from oauth_clients where id not in (select client_id from assistants)""") == [(1000, 1000)]
    assert claude.refresh().is_success
    assert any(claude.browser.get("/register").status_code == 429 for _ in range(242))


def test_without_tls_there_is_no_sign_in_and_fixed_tokens_work(team, name, assistant):
    with serving(team, public_url="http://memory.example:8470") as url:
        client = assistant(url)
        assert client.registered == {"error": "Not Found"}
        assert client.is_let_in(team.token("plain", name))
