import re
from pathlib import Path

import pytest

from scrubjay_bot.actions import audit
from scrubjay_bot.actions.questions import Answerer, readable_scopes
from scrubjay_bot.answer import Question, Status
from scrubjay_bot.cards.audit import _SENTENCES, audit_line
from scrubjay_storage.errors import Forbidden

NOTE, QUESTION = "The spare key is under the mat.", "Where is the spare key?"


def test_an_admin_reads_a_private_scope_only_by_a_request_that_is_audited(team, models):
    boss, ada, answerer = team.add("boss", admin=True), team.add("ada"), Answerer(models)
    team.remember(ada, "private/ada", NOTE)
    assert answerer.ask(boss, Question(QUESTION)).status is Status.UNKNOWN

    assert audit.inspect(boss, answerer, "private/ada", QUESTION).citations[0].quote == NOTE
    [entry] = audit.entries(boss, None, 1)
    assert audit_line(entry).endswith("boss looked into what is for ada alone.")

    bob = team.add("bob")
    assert readable_scopes(bob.aside(str(entry.id))) == audit.entries(bob, None, 5) == []
    assert readable_scopes(boss.aside(str(entry.id - 1))) == []
    with pytest.raises(Forbidden):
        audit.inspect(bob, answerer, "private/ada", QUESTION)


def test_whatever_the_schema_logs_has_a_sentence():
    schema = (Path(__file__).parents[3] / "migrations" / "schema.sql").read_text(encoding="utf-8")
    logged = set(re.findall(r"audit\('(\w+\.\w+)'", schema))
    logged |= {f"{table}.insert" for table in re.findall(r"TRIGGER audited .* ON (\w+)", schema)}

    assert len(logged) > 20 and logged <= set(_SENTENCES)
