"""The language model as the reader: what it is shown, and what comes of its choice."""

import json
from datetime import UTC, datetime

from scrubjay_bot.actions.questions import Answerer
from scrubjay_bot.answer import Claim, Question, Status
from scrubjay_bot.cards.answers import answer_card
from scrubjay_bot.cards.plain import as_text
from tests.bot.llm.support import CARRY, LEAVE, QUESTION, answerer, claim

MARCH, MAY = datetime(2026, 3, 2, tzinfo=UTC), datetime(2026, 5, 4, tzinfo=UTC)


def reply(**fields):
    return json.dumps({"claims": [], **fields})


def quotes(citations):
    return [citation.quote for citation in citations]


def test_claims_rest_on_numbered_quotes_and_bad_ones_are_left_out(llm, protocol, team, models):
    ada = team.add("ada", admin=True)
    team.write("system", "leave.md", LEAVE)
    team.remember(ada, "system", CARRY, "hypothesis")
    llm.script = [[claim(LEAVE), claim("Leave is 99 days.", LEAVE), claim(CARRY, passage=2)]]
    written = answerer(models, llm.url, protocol).ask(ada, QUESTION)

    assert written.claims == (Claim(LEAVE, 0), Claim(CARRY, 1))
    assert as_text(answer_card(written)).splitlines()[:4] == [
        f"{LEAVE} [1] Hypothesis (not proven): {CARRY} [2]",
        "Written by a language model from these quotes:",
        "[1] leave",
        f"> {LEAVE}",
    ]


def test_an_answer_never_has_more_than_three_sources(llm, team, models):
    for name in "Bern", "Oslo", "Riga", "Graz":
        team.write("system", f"{name}.md", f"Paid leave in {name} follows local law.")
    written = answerer(models, llm.url).ask(team.add("ada"), QUESTION)
    assert (len(written.citations), len(written.claims)) == (3, 3)


def test_a_passage_comes_with_its_heading_author_date_and_standing(llm, team, models):
    team.write(
        "system", "hr.md", f"# Time off\n\n{LEAVE}", author="Finch", dated_at=MARCH, title=""
    )
    answerer(models, llm.url).ask(team.add("ada"), QUESTION)
    assert llm.received[0].data["passages"] == [
        {
            "passage": 1,
            "heading": "Time off",
            "text": LEAVE,
            "author": "Finch",
            "date": "2026-03-02",
            "standing": "unreviewed document",
        }
    ]


def test_it_rescues_what_the_builtin_reader_declines(llm, employee, models):
    question = Question("Is there a quota on lying about on a beach?")
    assert Answerer(models).ask(employee, question).status is Status.UNKNOWN
    found = answerer(models, llm.url).ask(employee, question)
    assert found.status is Status.ANSWERED
    assert LEAVE in quotes(found.citations)


def test_it_refuses_a_near_miss_and_may_offer_what_is_related(llm, employee, models):
    llm.script = [reply(related=[2, 9]), reply()]
    related, silent = (answerer(models, llm.url).ask(employee, QUESTION) for _ in range(2))
    assert (related.status, related.citations) == (Status.UNKNOWN, ())
    assert quotes(related.nearest) == [CARRY]
    assert (silent.status, silent.nearest, silent.pages) == (Status.UNKNOWN, (), ())


def test_it_gets_one_more_search_and_no_third(llm, employee, models):
    llm.script = [reply(search="unused days carried over"), reply(search="anything else")]
    assert answerer(models, llm.url).ask(employee, QUESTION).status is Status.UNKNOWN
    firsts = [sent.data["passages"][0]["text"] for sent in llm.received]
    assert firsts == [LEAVE, CARRY]


def test_only_an_older_passage_is_shown_as_said_earlier(llm, team, models):
    ada, later = team.add("ada"), "From now on it is 28 days."
    team.write("system", "leave.md", LEAVE, dated_at=MARCH)
    team.write("system", "news.md", later, dated_at=MAY)
    llm.script = [
        reply(claims=[claim(later, passage=2)], superseded=[1]),
        reply(claims=[claim(LEAVE)], superseded=[2]),
    ]
    changed, backwards = (answerer(models, llm.url).ask(ada, QUESTION) for _ in range(2))
    assert [(c.quote, c.superseded) for c in changed.citations] == [(later, False), (LEAVE, True)]
    assert quotes(backwards.citations) == [LEAVE]


def test_a_request_keeps_to_the_room_that_is_set(llm, team, models):
    for number in range(30):
        team.write("system", f"{number}.md", f"Paid leave rule {number}. {'Ask first. ' * 20}")
    answerer(models, llm.url, llm_context=4000).ask(team.add("ada"), QUESTION)
    [sent] = llm.received
    assert 3500 < sum(len(message["content"]) for message in sent.body["messages"]) <= 4000
