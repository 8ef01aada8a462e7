"""What each database login can do with arbitrary SQL."""

import json

import psycopg
import pytest
from psycopg.errors import InsufficientPrivilege

from scrubjay_bot.actions import blockers, people, review
from scrubjay_storage import schema
from scrubjay_storage.errors import Unfit
from scrubjay_storage.schema import Login

CANNOT_DECIDE = [Login.API, Login.IMPORTER, Login.WORKER]
SECRET = "zanzibar"


@pytest.fixture(scope="module")
def team(new_team, models):
    with new_team() as team:
        boss = team.add("boss", admin=True, slack="UBOSS", grants={"client/acme": "approver"})
        team.add("ada", slack="UADA")
        team.write("client/acme", "rates.md", f"The code word is {SECRET}.")
        team.write("system", "lunch.md", "Lunch is at noon.")
        team.remember(boss, "client/acme", f"Acme says {SECRET}.")
        team.index(models)
        theirs = team.agent("theirs", "boss")
        team.pending = review.propose(theirs, "client/acme", {"kind": "fact", "text": SECRET})
        blockers.raise_blocker(theirs, SECRET)
        team.ada_token = team.token("hers", "ada")
        yield team


def relations(team, kinds="rpvm"):
    query = """select relname from pg_class
               where relnamespace = 'scrubjay'::regnamespace and strpos(%s, relkind::text) > 0"""
    return [row.relname for row in team.sql(query, kinds) if row.relname != "migrations"]


def claim(connection, **settings):
    for name, value in settings.items():
        connection.execute("select set_config(%s, %s, false)", [f"scrubjay.{name}", str(value)])


def everything_readable(team, connection):
    rows = []
    for relation in relations(team):
        columns = connection.execute(
            """select string_agg(quote_ident(attname), ', ') from pg_attribute
               where attrelid = %s::regclass and attnum > 0 and not attisdropped
                 and has_column_privilege(attrelid, attnum, 'select')""",
            [relation],
        ).fetchone()[0]
        if columns:
            rows += connection.execute(f"select row({columns})::text from {relation}").fetchall()
    return rows


def test_every_table_has_row_security_and_a_policy(team):
    unguarded = team.sql("""
        select relname from pg_class as c
        where relnamespace = 'scrubjay'::regnamespace and relkind in ('r', 'p', 'm')
          and not (relrowsecurity and exists (select from pg_policy where polrelid = c.oid))""")
    assert [row.relname for row in unguarded] == ["migrations"]


def test_every_view_obeys_its_readers_policies(team):
    assert (
        team.sql("""
        select relname from pg_class where relnamespace = 'scrubjay'::regnamespace and relkind = 'v'
          and not coalesce(reloptions, '{}') @> '{security_invoker=true}'""")
        == []
    )


def test_no_function_is_open_to_everyone_and_each_privileged_one_pins_its_path(team):
    assert (
        team.sql("""
        select proname from pg_proc where pronamespace = 'scrubjay'::regnamespace
          and (has_function_privilege('public', oid, 'execute') or (
              prosecdef and proconfig is distinct from '{"search_path=scrubjay, public, pg_temp"}'))
    """)
        == []
    )


@pytest.mark.parametrize("login", Login)
def test_no_login_bypasses_row_security(team, login):
    assert team.sql(
        """select rolsuper, rolbypassrls, rolcreaterole,
                  exists (select from pg_auth_members where member = r.oid)
                  or exists (select from pg_class where relowner = r.oid)
           from pg_roles as r where rolname = %s""",
        login.value,
    ) == [(False, False, False, False)]


def test_a_service_refuses_the_owners_login(team):
    with pytest.raises(Unfit, match="bypasses row-level security"):
        schema.verify(team.logins.given, Login.API)


@pytest.mark.parametrize("login", Login)
def test_with_no_identity_a_query_sees_nothing(team, login):
    with team.connect(login) as connection:
        assert everything_readable(team, connection) == []


@pytest.mark.parametrize("login", CANNOT_DECIDE)
def test_claiming_to_be_a_person_or_the_operator_opens_nothing(team, login):
    with team.connect(login) as connection:
        boss = people.named(team.operator, "boss").id
        audience = json.dumps({"platform": "slack", "accounts": ["UBOSS"], "public": False})
        claim(connection, person=boss, managing="on", platform="slack", audience=audience)
        assert everything_readable(team, connection) == []


@pytest.mark.parametrize("login", [Login.API, Login.GATEWAY, Login.OPERATOR])
def test_an_identity_reads_its_own_scopes_and_no_trace_of_others(team, login):
    with team.connect(login) as connection:
        ada = people.named(team.operator, "ada").id
        claim(connection, token=team.ada_token, person=ada, within="client/acme")
        seen = str(everything_readable(team, connection)).lower()
    assert "lunch is at noon" in seen
    assert SECRET[:5] not in seen and "acme" not in seen


def test_an_identity_ends_with_its_transaction(team):
    with team.api.as_agent(team.ada_token).transaction() as tx:
        assert tx.execute("select from records").fetchall()
    for _ in range(5):
        with team.api.transaction() as tx:
            assert not tx.execute("select from records").fetchall()


@pytest.mark.parametrize("login", CANNOT_DECIDE)
@pytest.mark.parametrize(
    "statement",
    [
        "select decide('{id}', '{sha256}', 'approved', '[]')",
        "insert into decisions values ({version_id}, {scope_id}, '{sha256}', 'approved', 1)",
        "insert into grants values (2, {scope_id}, 'approver')",
        "update people set admin = true",
        "insert into identities (person_id, route, address) values (1, 'slack', 'UEVIL')",
        "select observe_account('slack', '{{}}')",
        "select merge_people(1, 2)",
        "insert into chat_events (platform, id, event) values ('slack', 'click', '{{}}')",
        "select act_on_blocker('any', '{{}}')",
        "update permissions set allowed = true",
        "select add_passages({scope_id}, null, {version_id}, 'text', '[]')",
        "set role scrubjay_gateway",
        "set session authorization scrubjay_gateway",
        "create table scrubjay.mine ()",
    ],
)
def test_logins_behind_agents_and_workers_cannot_decide_by_any_way(team, login, statement):
    with team.connect(login) as connection, pytest.raises(InsufficientPrivilege):
        claim(connection, person=1, managing="on", platform="slack", cli_decisions="on")
        connection.execute(statement.format(**vars(team.pending)))


@pytest.mark.parametrize("login", [Login.GATEWAY, Login.OPERATOR])
def test_a_deciding_login_still_needs_an_approver_and_the_right_hash(team, login):
    decide = "select decide(%s, %s, 'approved', '[]')"
    with team.connect(login) as connection:
        for person in ("", people.named(team.operator, "ada").id):
            claim(connection, person=person)
            with pytest.raises(psycopg.Error, match="no such proposal"):
                connection.execute(decide, [team.pending.id, team.pending.sha256])
        claim(connection, person=people.named(team.operator, "boss").id)
        for wrong in ("0" * 64, None):
            assert connection.execute(decide, [team.pending.id, wrong]).fetchone() == ("outdated",)


@pytest.mark.parametrize("login", [*Login, None])
@pytest.mark.parametrize(
    "statement",
    [
        "update versions set text = 'changed'",
        "delete from versions",
        "update decisions set outcome = 'rejected'",
        "delete from decisions",
        "update audit_log set actor = 'nobody'",
        "delete from audit_log",
        "truncate audit_log",
    ],
)
def test_versions_decisions_and_the_audit_log_stay_as_written(team, login, statement):
    refusal = "permission denied" if login else "kept as written"
    with team.connect(login) as connection, pytest.raises(psycopg.Error, match=refusal):
        claim(connection, person=1, managing="on", token=team.ada_token)
        if login:
            claim(connection, erasing="on")
        connection.execute(statement)


@pytest.mark.parametrize("login", Login)
@pytest.mark.parametrize("table", ["audit_log", "versions", "passages", "records", "deliveries"])
def test_no_login_writes_content_or_the_audit_log_directly(team, login, table):
    query = "select has_table_privilege(%s, %s, 'insert, update, delete, truncate')"
    assert team.sql(query, login.value, table) == [(False,)]


def test_tokens_are_stored_only_as_hashes(team):
    with team.connect() as owner:
        assert team.ada_token not in str(everything_readable(team, owner))
