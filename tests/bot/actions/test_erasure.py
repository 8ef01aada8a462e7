from datetime import UTC, datetime, timedelta

import pytest

from scrubjay_bot.actions import (
    blockers,
    conversations,
    documents,
    erasure,
    errands,
    memories,
    people,
    permissions,
    reports,
    review,
)
from scrubjay_bot.actions.agents import set_open
from scrubjay_bot.answer import Answer, Status
from scrubjay_bot.importers import chat_messages
from scrubjay_storage import chat, kept_replies, schema
from scrubjay_storage.blockers import Move
from scrubjay_storage.errors import Conflict, Forbidden, Invalid

SECRET = "The code word is zanzibar."


@pytest.fixture
def boss(team):
    return team.add("boss", admin=True, slack="UBOSS")


def dump(team):
    """Every row of every table, as the owner sees it."""
    tables = team.sql("select tablename from pg_tables where schemaname = 'scrubjay'")
    with team.connect() as owner:
        rows = [owner.execute(f"select t::text from {name} as t").fetchall() for (name,) in tables]
    return str(rows).lower()


def say(team, number, account, author, text):
    at = datetime(2025, 3, 3, number, tzinfo=UTC)
    said = chat_messages.Message(
        "slack", "C1", "ops", str(number), None, author, at, text, None, account
    )
    return chat_messages.store(team.importer, "system", said)


def erase(team, boss, name):
    return erasure.erase(boss, "person", people.named(team.operator, name).id)


def written(team):
    return team.sql("select author, text from records order by id")


def test_an_erased_memory_leaves_no_word_behind_and_cannot_come_back(team, boss, models):
    memory = team.remember(boss, "system", SECRET, "hypothesis", reason=SECRET, excerpt=SECRET)
    memories.curate(boss, memory.id, "", "verify", SECRET)
    memories.attach_evidence(boss, memory.id, "https://example.com/zanzibar", SECRET)
    errands.report_wrong(boss, memory.id, None, SECRET)
    review.revise(boss, memory.id, {"text": f"{SECRET} Still."})
    team.index(models)
    with boss.transaction() as tx:
        chat.note_quoted(tx, "C1", True, "system", memory.id, None)

    assert "Answers already given in slack#C1" in erasure.erase(boss, "memory", memory.id)
    assert "zanzib" not in dump(team) and team.sql("select 1 from embeddings") == []
    assert team.sql("select actor from audit_log where action = 'memory.erased'") == [("boss",)]
    with pytest.raises(Conflict, match="erased"):
        review.propose(boss, "system", {"kind": "fact", "text": SECRET.upper()})


def test_an_erased_record_takes_its_excerpts_along_and_is_not_imported_again(team, boss):
    team.write("system", "codes.md", f"# Codes\n\n{SECRET}")
    review.propose(boss, "system", {"kind": "fact", "text": "There is a code.", "excerpt": SECRET})
    erasure.erase(boss, "record", documents.find_documents(boss, name="codes.md")[0].id)

    assert "zanzib" not in dump(team)
    for source, text in (("codes.md", "Edited."), ("moved.md", f"# Codes\n\n{SECRET}")):
        with pytest.raises(Invalid, match="erased"):
            team.write("system", source, text)


def test_an_erased_person_is_gone_by_name_and_is_not_enrolled_again(team, boss):
    routes = {"slack": "UQUILL", "email": "quill@example.com"}
    quill = team.add("quillon", grants={"system": "approver"}, **routes)
    team.remember(quill, "private/quillon", SECRET)
    say(team, 1, "UQUILL", "Quillon", SECRET)
    team.write("system", "handbook.md", "Bins go on Monday.", author="Quillon")
    team.add("quill-two", slack="UTWO")
    people.merge(team.operator, "quill-two", "quillon")
    stuck = blockers.raise_blocker(team.agent("scout", "boss"), "Stuck.").id
    blockers.act(boss, stuck, Move("reassign", person=people.named(team.operator, "quillon").id))
    blockers.act(quill, stuck, Move("note", note="Ask about Zanzibar's ferry."))
    others = review.propose(boss, "system", {"kind": "fact", "text": "Lunch is at noon."})
    review.decide(quill, others.id, others.sha256, "approved")
    report = erasure.erase(boss, "person", people.named(team.operator, "quillon").id)

    assert "kept without their name: handbook.md in system" in report
    assert "quill" not in dump(team) and "zanzib" not in dump(team)
    assert team.write("system", "handbook.md", "Bins go on Friday.", author="Quillon") == "changed"
    assert "quill" not in dump(team)
    assert [m.decided_by for m in memories.believed(boss, None, 10)] == ["an erased person"]
    with team.gateway.transaction() as tx:
        account = {"id": "UQUILL", "name": "quillon", "status": "member"}
        assert chat.observe(tx, "slack", account) is None


def test_a_namesake_loses_nothing(team, boss):
    def tell_agent(name, text):
        turn = conversations.Turn(name, "shop/c.jsonl", True, text, None, 1)
        return conversations.record(agents[name], [turn], "system", past=False)

    agents = {}
    for name, account in (("sam", "UGONE"), ("sam-2", "USTAYS"), ("heir", "UHEIR")):
        team.add(name, slack=account)
    team.sql("update people set display_name = 'Sam Lee' where name ^@ 'sam'")
    for name in ("sam", "sam-2"):
        agents[name] = team.agent(f"of-{name}", name)
        set_open(team.operator, f"of-{name}", "system", True)
        tell_agent(name, f"This is {name}.")
    say(team, 1, "UGONE", "Sam Lee", "Agreed.")
    say(team, 2, "UGONE", "An earlier name", SECRET)
    say(team, 3, "USTAYS", "Sam Lee", "Bins go on Monday.")
    team.write("system", "keys.md", "Keys are in the safe.", author="Sam Lee")
    people.deactivate(team.operator, "sam", "heir")
    report = erase(team, boss, "sam")

    assert "another bears it too" in report and "namesake" not in report
    assert say(team, 1, "UGONE", "Sam Lee", "Agreed.") == "deleted"
    assert say(team, 4, "USTAYS", "Sam Lee", "Agreed.") == "added"
    assert tell_agent("sam-2", "Still here.") == 1
    kept = ["This is sam-2.", "Bins go on Monday.", "Keys are in the safe.", "Agreed."]
    assert written(team) == [("Sam Lee", text) for text in [*kept, "Still here."]]


def test_messages_that_only_a_name_ties_to_a_person_are_listed_and_can_be_erased(team, boss):
    team.add("quillon", slack="UQUILL")
    say(team, 1, "UOTHER", "Quillon", "From a stranger.")
    say(team, 2, None, "Quillon", SECRET)
    say(team, 3, None, "Quillon", "Stored without its account.")
    assert say(team, 3, "UQUILL", "Quillon", "Stored without its account.") == "unchanged"
    report = erase(team, boss, "quillon")

    for account in ("the account UOTHER", "an unknown account"):
        assert f"from {account}, kept since they may be a namesake's: 1 in system" in report
    assert say(team, 2, "UQUILL", "Quillon", SECRET) == "deleted"
    assert say(team, 4, "UOTHER", "Quillon", "More.") == "added"
    assert written(team) == [("Quillon", "From a stranger."), ("Quillon", "More.")]
    team.add("also-them", slack="UOTHER")
    erase(team, boss, "also-them")
    assert written(team) == []


def test_an_upgrade_ties_old_turns_to_their_speaker_only_where_the_name_is_one_persons(team):
    team.sql("drop schema scrubjay cascade")
    with schema.owning(team.logins.given) as connection:
        schema.prepare(connection, team.logins.secret)
        schema.advance(connection, up_to=24)
    team.sql("""
        insert into people (name, display_name) values ('ada', null), ('a', 'Sam'), ('b', 'Sam');
        insert into records (scope_id, origin, kind, source, title, author, text, sha256)
        select 1, n, 'conversation', '', '', n, '', '' from unnest('{ada, Sam}'::text[]) as n""")
    team.logins.migrate()

    assert team.sql("select speaker_id from records order by id") == [(1,), (None,)]


def test_what_others_wrote_about_a_person_is_listed(team, boss):
    team.add("quillon")
    team.write("system", "notes.md", "Ask Quillon about the keys.")
    report = erasure.erase(boss, "person", people.named(team.operator, "quillon").id)

    assert "name them: notes.md in system" in report


def test_only_an_admin_erases(team, boss):
    ada = team.add("ada", grants={"system": "approver"})
    memory = team.remember(ada, "system", SECRET)
    with pytest.raises(Forbidden, match="Only an admin"):
        erasure.erase(ada, "memory", memory.id)


def test_copies_elsewhere_are_erased_or_listed(team, boss):
    for scope in ("system", "team/a"):
        team.write(scope, "codes.md", f"# Codes\n\n{SECRET}")
    erasure.erase(boss, "record", documents.find_documents(boss, name="codes.md")[0].id)
    memory = team.remember(boss, "system", SECRET)
    review.propose(boss, "team/a", {"kind": "fact", "text": SECRET})
    changed = memories.correct(team.add("bob"), memory.id, memory.sha256, "The word has changed.")

    assert f"Memory {changed.id} in system" in erasure.erase(boss, "memory", memory.id)
    assert "zanzib" not in dump(team)


NOTE = "I lost access to the zanzibar vault."


def spread(team, boss, writer, text):
    """Puts the words into every place that takes any, short of another memory or document."""
    agent = team.agent("scout", writer)
    turn = conversations.Turn("c1", "shop/c1.jsonl", True, f"We decided this. {text}", None, 1)
    conversations.record(agent, [turn], None, past=False)
    conversations.offer_findings(agent)
    blockers.notice_blocker(agent, text, f"private/{writer}")
    raised = blockers.raise_blocker(agent, "Stuck.", detail=f"Log: {text}", options=[text])
    blockers.act(boss, raised.id, Move("note", note=text))
    blockers.act(boss, raised.id, Move("resolve", note=text))
    permissions.ask(agent, "Write", {"content": text.replace(" ", "\n")})
    errands.add_draft(agent, "pat@example.com", text, text)
    errands.hold_memory(boss, "held", {"kind": "fact", "text": text})
    unknown = Answer(Status.UNKNOWN)
    for key in "waiting", "sent":
        reports.hold_question(boss, key, f"Is this so? {text}", unknown, None, public_in="system")
    errands.ask_a_person(boss, "sent", "system")
    other = team.remember(boss, "system", "Lunch is at noon.", "hypothesis", reason=text)
    memories.curate(boss, other.id, "", "verify", text)
    memories.attach_evidence(boss, other.id, "https://example.com/a", text)
    errands.report_wrong(boss, other.id, None, text)
    refused = review.propose(boss, "system", {"kind": "fact", "text": "Tea.", "excerpt": text})
    review.await_decision(team.person(writer), refused, None)
    review.decide(boss, refused.id, refused.sha256, "rejected", text)
    with agent.transaction() as tx:
        kept_replies.claim(tx, "key", "request")
        kept_replies.keep(tx, "key", {"text": text}, timedelta(days=1))
    with boss.transaction() as tx:
        chat.store(tx, "Ev1", "C1", {"kind": "dm", "text": text}, quick=False)
        chat.store(tx, "Ev2", "C1", {"text": "", "forwards": [{"text": text}]}, quick=False)
    return agent


def places_of(team, marker):
    """Every column of every table, so that one added later is searched too."""
    query = """select table_name, column_name from information_schema.columns
               join pg_tables on (schemaname, tablename) = (table_schema, table_name)
               where table_schema = 'scrubjay'"""
    with team.connect() as owner:
        return {
            f"{table}.{column}"
            for table, column in owner.execute(query).fetchall()
            if owner.execute(
                f'select from "{table}" where "{column}"::text ilike %s', [f"%{marker}%"]
            ).rowcount
        }


@pytest.mark.parametrize("thing", ["memory", "record", "person"])
def test_erasure_reaches_every_copy(team, boss, models, thing):
    ann = team.add("ann", slack="UANN")
    if thing == "record":
        team.write("system", "vault.md", NOTE)
        target = documents.find_documents(boss, name="vault.md")[0].id
    else:
        target = team.remember(ann, "private/ann", NOTE).id
    agent = spread(team, boss, "ann", NOTE)
    team.index(models)
    assert len(places_of(team, "zanzib")) >= 18
    if thing == "person":
        people.deactivate(team.operator, "ann", "boss")
        target = str(people.named(team.operator, "ann").id)
    erasure.erase(boss, thing, str(target))

    assert places_of(team, "zanzib") == set()
    # The agent is still stuck, and saying so again brings no word back.
    blockers.notice_blocker(agent, NOTE)
    assert blockers.unresolved(boss) or blockers.unresolved(ann)
    assert places_of(team, "zanzib") == set()


def test_an_erased_note_is_not_proposed_again_as_a_lesson(team, boss):
    agent = team.agent("scout", "boss")
    memory = review.propose(agent, "system", {"kind": "fact", "text": NOTE})
    blocker = blockers.notice_blocker(agent, NOTE, "system")
    erasure.erase(boss, "memory", memory.id)
    blockers.act(boss, blocker.id, Move("resolve", note="Renewed the key."))

    assert "zanzib" not in blockers.propose_lesson(boss, blocker.id).text
