"""Nothing long makes a blocker, a turn, a message or a click wait."""

import random
import string
from contextlib import ExitStack
from datetime import UTC, datetime

from scrubjay_bot.actions import conversations, review
from scrubjay_bot.importers import chat_messages, files
from scrubjay_bot.text.record_passages import cut_record
from scrubjay_storage import records
from scrubjay_storage.records import Record
from tests.support.files import zipped


def test_a_blocker_gets_in_while_every_other_connection_is_taken(run, http):
    with ExitStack() as held:
        for _ in range(run.team.api._pool.max_size):
            held.enter_context(run.team.api.transaction())
        for headers in {}, {"Idempotency-Key": "once"}:
            reply = http.post("/v1/blockers", json={"summary": "Stuck."}, headers=headers)
            assert reply.status_code == 202
        assert http.put("/v1/heartbeats/job", json={"every_seconds": 60}).status_code == 200


def test_an_import_that_is_still_open_holds_up_no_other_write_to_its_scope(run):
    team = run.team
    turn = conversations.Turn("c1", "c1.jsonl", True, "We bill monthly.", None, 1)
    at = datetime(2025, 3, 3, tzinfo=UTC)
    message = chat_messages.Message("slack", "C1", "ops", "1", None, "Bob", at, "Hello.", None)
    team.write("private/ada", "first.md", "First.")
    with team.importer.transaction() as tx:
        records.store(tx, "private/ada", cut_record(Record("big.md", "big.md", "Big", "Long.")))

        assert conversations.record(run.agent, [turn], None, past=False) == 1
        assert chat_messages.store(team.importer, "private/ada", message) == "added"
        assert chat_messages.delete(team.importer, "slack", "C1", "1")
    assert team.sql("select sum(passages) from scope_sizes") == [(3,)]


def test_upkeep_passes_by_a_proposal_that_is_being_decided(run):
    first, second = (
        review.propose(run.agent, "private/ada", {"kind": "fact", "text": text})
        for text in ("Bins go on Monday.", "Lunch is at noon.")
    )
    run.work()
    run.set_clock(run.now.replace(day=12))
    with run.people["ada"].transaction() as tx:
        review.decide_in(tx, first.id, first.sha256, "approved")
        review.route_proposals(run.team.worker)

    assert run.team.sql("select version_id from deliveries where round = 1") == [
        (second.version_id,)
    ]


def test_a_path_too_long_to_store_is_skipped_with_its_cause(run):
    name = "".join(random.Random(1).choices(string.ascii_letters, k=3000))
    data = zipped({f"{name}.md": "Lost.", "kept.md": "Kept."})
    summary = files.upload(run.people["ada"], None, "notes.zip", data)

    assert summary.counts["added"] == 1
    assert ["too long" in cause for _, cause in summary.skipped] == [True]
