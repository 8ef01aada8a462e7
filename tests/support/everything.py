"""A small fictional team that has used every table, and a way to compare whole databases."""

from datetime import UTC, datetime, timedelta

from scrubjay_bot.actions import (
    advice,
    assistants,
    blockers,
    chains,
    conversations,
    documents,
    erasure,
    errands,
    heartbeats,
    memories,
    people,
    permissions,
    preferences,
    reports,
    review,
    rotations,
    scopes,
    weekly_upkeep,
)
from scrubjay_bot.actions.questions import Answerer
from scrubjay_bot.answer import Answer, Question, Status
from scrubjay_bot.importers import chat_messages
from scrubjay_bot.monitoring import health
from scrubjay_bot.text.record_passages import cut_record
from scrubjay_storage import assistants as stored_assistants
from scrubjay_storage import captures, chat, kept_replies, syncs
from scrubjay_storage.assistants import SignIn
from scrubjay_storage.blockers import Move
from scrubjay_storage.health import lease_canary

ACME = "client/acme"
TOKEN = "sj_of-a-fictional-agent"
AWKWARD_TEXT = (
    "Zażółć 🐦 tab\there, a backslash \\N, 'quotes'\n\\.\nand a line that would end COPY."
)


def fill(team, models):
    ada = team.add("ada", admin=True, slack="UADA", email="ada@example.com")
    team.add("bob", slack="UBOB", webhook="https://example.com/bob", grants={ACME: "approver"})
    team.add("cyd", discord="1001")
    people.set_away(team.operator, "cyd", "2099-01-01", "bob")
    scopes.bind(team.operator, "slack#CACME", ACME)
    scopes.follow(team.operator, ACME, "slack#CACME", "reader")
    team.token("nightly", "bob")
    team.sql("update agents set token_sha256 = sha256(%s)", TOKEN.encode())
    ids = [people.named(team.operator, name).id for name in ("ada", "bob")]
    rotations.set_rotation(team.operator, "ops", ids, timedelta(weeks=1), None, "Europe/Warsaw")
    rotations.swap(team.operator, "ops", *ids)
    chains.set_chain(team.operator, "nightly", ["bob:15m", "@ops:1h"])
    agent = team.api.as_agent(TOKEN)

    _memory(team, ada, agent, models)
    _agent(agent)
    _escalation(team, ada, models)
    _chat(team, ada)
    _preferences(team, ada)
    _sources(team, models)
    _assistants(team, ada)
    review.route_proposals(team.worker)
    health.pulse(team.worker, "index")
    team.index(models)
    weekly_upkeep.keep_up(team.worker, models)


def _memory(team, ada, agent, models):
    team.write("system", "office.md", "The office is closed on Sundays.")
    team.write("system", "awkward.md", AWKWARD_TEXT)
    team.write(ACME, "rates.md", "Acme pays 900 euros a day.")
    documents.set_official(ada, "system", "office.md", True)
    lunch = team.remember(ada, "system", "Lunch is at noon.")
    lunch = memories.correct(ada, lunch.id, lunch.sha256, "Lunch is at one.")
    memories.curate(ada, lunch.id, lunch.sha256, "verify", "Asked the kitchen.")
    guess = team.remember(ada, "system", "Shorter invoices are paid sooner.", "hypothesis")
    memories.attach_evidence(agent, guess.id, "https://example.com/study", "Two days sooner.")
    team.remember(ada, "system", "If an agent loses access, renew its key.", "procedure")
    old = team.remember(ada, "system", "The printer is on the second floor.")
    memories.curate(ada, old.id, old.sha256, "retire")
    erasure.erase(ada, "memory", team.remember(ada, "system", "The door code is 4711.").id)
    team.index(models)
    review.propose(agent, "system", {"kind": "fact", "text": "Lunch is at two."}, models)


def _agent(agent):
    said = "We decided to use Postgres for the billing service."
    turn = conversations.Turn("c1", "shop/c1.jsonl", True, said, None, 1)
    conversations.record(agent, [turn], None, past=False)
    blockers.raise_blocker(agent, "I lost access.", options=["Renew it"], report_id="r1")
    permissions.ask(agent, "Bash", {"command": "make deploy"}, job="nightly")
    heartbeats.beat(agent, "nightly", timedelta(days=1, hours=2), timedelta(minutes=5))
    errands.add_draft(agent, "pat@example.com", "Rates", "They stay as they are.")
    with agent.transaction() as tx:
        kept_replies.claim(tx, "key", "request")


def _escalation(team, ada, models):
    advice.advise_batch(team.worker, models)
    [stuck] = (b for b in blockers.unresolved(team.person("bob")) if not b.permission)
    blockers.act(ada, stuck.id, Move("note", note="Asked the vendor."))
    heartbeats.mute(ada, "nightly", "nightly", datetime.now(UTC) + timedelta(days=1))


def _chat(team, ada):
    at, link = datetime(2025, 3, 3, 9, tzinfo=UTC), "https://chat.example.com/1"
    said = chat_messages.Message(
        "slack", "C1", "ops", "1", None, "Bob", at, "The key is here.", link
    )
    reports.hold_question(
        ada, "q1", "Who waters the plants?", Answer(Status.UNKNOWN), None, public_in="system"
    )
    with ada.transaction() as tx:
        chat.mark_connected(tx)
        captures.start(tx, "C1", "ops", "system")
        captures.keep(tx, "C1", "1", None, cut_record(said.record()), None)
        chat.store(tx, "Ev1", "CACME", {"kind": "message", "at": at}, quick=False)
        chat.note_place(tx, "CACME", direct=False)
        chat.set_followers(tx, "slack", "channel", "CACME", ["UADA"])
        chat.note_quoted(tx, "CACME", True, ACME, None, 3)


def _preferences(team, ada):
    preferences.change(ada, language="pl", language_chosen=True)
    reports.count_question(ada, "q1", Answer(Status.UNKNOWN))
    reports.give_thumb(ada, "q1", up=False)
    waiting = review.pending(ada)[0]
    review.await_decision(ada, waiting, None)
    team.sql("insert into auto_answers values ('slack', 'C1')")
    team.sql("insert into outdated_quotes select min(id), 'a', 'b' from scopes")
    team.sql("insert into official_hints select %s, min(id) from passages", waiting.version_id)


def _assistants(team, ada):
    """One is connected, and another waits for consent."""
    asked = SignIn("Claude", None, "http://localhost/back", True, "state", "challenge", [])
    with team.api.transaction() as tx:
        stored_assistants.register(tx, "c1", "http://127.0.0.1:8470/mcp", {"client_id": "c1"})
        sign_in, _ = (stored_assistants.begin(tx, "c1", "cookie", asked) for _ in range(2))
    grant = assistants.confirm(team.api, sign_in, "cookie", assistants.new_code(ada))
    with team.api.transaction() as tx:
        stored_assistants.connect(tx, "c1", grant, assistants.first_tokens())


def _sources(team, models):
    owner = people.named(team.operator, "ada").id
    with team.operator.managing() as tx:
        syncs.save(tx, syncs.Plan("wiki", "notion", "a" * 32, owner, timedelta(hours=1)), [ACME])
    with team.importer.transaction() as tx:
        lease = syncs.lease(tx, "wiki")
        syncs.note(tx, lease, syncs.Known("b" * 32, "1", ["c" * 32], None), stored=False)
        syncs.finish(tx, lease, "Nothing changed.")
        tx.call("note_path", "system", "file:///srv/handbook", None)
    with team.api.transaction() as tx:
        lease_canary(tx, models.embedder_name)


def check_working(team, models):
    """Its token, grants, vectors, hashes and counters serve on."""
    agent, answerer = team.api.as_agent(TOKEN), Answerer(models)
    rate = Question("What is Acme's daily rate?")
    team.index(models)
    cited = answerer.ask(agent, rate).citations[0]
    assert (cited.quote, cited.date.utcoffset()) == ("Acme pays 900 euros a day.", timedelta(0))
    assert not answerer.ask(team.person("cyd"), rate).citations

    ada = team.person("ada")
    [waiting] = [p for p in review.pending(ada) if p.text == "Lunch is at two."]
    assert review.decide(ada, waiting.id, waiting.sha256, "approved").latest.decided_at
    team.add("dan")
    assert team.write("system", "new.md", "The garage opens at six.") == "added"


def tables(team):
    query = "select tablename from pg_tables where schemaname = 'scrubjay' order by 1"
    return [name for (name,) in team.sql(query)]


def portrait(team):
    """Every row, counter, index, constraint, trigger, policy and privilege, in comparable form."""
    catalogue = {
        "sequences": "select schemaname, sequencename, last_value from pg_sequences",
        "indexes": "select indexdef from pg_indexes where schemaname = 'scrubjay'",
        "constraints": """select relname, conname, pg_get_constraintdef(c.oid)
                          from pg_constraint as c join ours on ours.oid = conrelid
                          where contype <> 'n'""",
        "triggers": """select pg_get_triggerdef(t.oid), tgenabled from pg_trigger as t
                       join ours on ours.oid = tgrelid where not tgisinternal""",
        "guarded": "select relname, relrowsecurity, reloptions from ours",
        "policies": "select tablename, policyname, roles, cmd, qual, with_check from pg_policies",
        "privileges": """
            select name, grantee::regrole, privilege_type from (
                select relname::text, relacl from ours
                union all select relname || attname, attacl
                from pg_attribute join ours on oid = attrelid
                union all select oid::regprocedure::text, proacl
                from pg_proc where pronamespace = 'scrubjay'::regnamespace
            ) as held (name, acl), aclexplode(acl) where grantee <> grantor""",
    }
    ours = "with ours as (select * from pg_class where relnamespace = 'scrubjay'::regnamespace)"
    queries = {f"[{name}]": query for name, query in catalogue.items()}
    queries |= {name: f"select * from {name}" for name in tables(team)}
    with team.connect() as owner:
        owner.execute("""
            set search_path = scrubjay, public, extensions; set timezone = 'UTC';
            set datestyle = iso; set intervalstyle = postgres; set extra_float_digits = 1""")
        return {
            name: sorted(row[0] for row in owner.execute(f"{ours} select t::text from ({q}) as t"))
            for name, q in queries.items()
        }
