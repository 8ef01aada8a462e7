"""Every loop closes: by a decision, a correction, a stand-in, or by being passed on."""

from datetime import timedelta

import pytest

from scrubjay_bot.actions import documents, errands, preferences, reports, review, weekly_upkeep
from scrubjay_bot.actions.questions import Answerer
from scrubjay_bot.answer import Answer, Question, Status
from scrubjay_bot.cards.audit import audit_line
from scrubjay_storage import audit, proposals, search
from scrubjay_storage.errors import Conflict, Forbidden, NotFound
from tests.support.escalation import Escalation

RULE = "Meals on trips are reimbursed up to 40 EUR a day."
FACT = {"kind": "fact", "text": "Tea is at four."}


@pytest.fixture
def office(team):
    office = Escalation(team)
    team.grant("bob", "system", "approver")
    return office


def later(office, **time):
    office.set_clock(office.now + timedelta(**time))
    review.route_proposals(office.team.worker)
    return office.work()


def last_to(office, name):
    return [ping for ping in office.pings if ping.delivery.person == name][-1]


def test_an_unanswered_question_is_chased_then_passed_on_and_its_asker_is_told(office, models):
    ada = office.people["ada"]
    reports.hold_question(ada, "k", "Is there a sauna?", Answer(Status.UNKNOWN), models)
    errands.ask_a_person(ada, "k", "system")
    assert [office.work(), later(office, hours=23)] == [["bob"], []]
    assert later(office, hours=2) == ["bob"] and "Still waiting" in office.pings[-1].text
    assert later(office, days=2) == ["ada", "bob", "root"]
    assert "passed it on" in last_to(office, "ada").text
    assert [later(office, days=1), later(office, days=3), later(office, days=1)] == [
        [],
        ["ada"],
        [],
    ]

    errands.settle(
        office.people["root"], last_to(office, "root").delivery.errand.id, "reply", "No."
    )
    office.work()
    assert "root says:\n> No." in last_to(office, "ada").text


def test_a_stand_in_approves_during_the_leave_and_only_where_they_may_read(office, team):
    bob, cyd = office.people["bob"], office.people["cyd"]
    team.grant("bob", "team/pay", "approver")
    days = {"away_from": office.now + timedelta(1), "away_until": office.now + timedelta(3)}
    preferences.change(bob, **days, stand_in_id=preferences.member_called(bob, "cyd"))
    early = review.propose(office.agent, "system", FACT)
    assert office.work() == ["bob"]
    with pytest.raises(Forbidden):
        review.decide(cyd, early.id, early.sha256, "approved")

    assert later(office, hours=25) == ["cyd"]
    assert review.decide(cyd, early.id, early.sha256, "approved").outcome == "decided"
    secret = review.propose(bob, "team/pay", FACT)
    assert office.work() == ["root"]
    with pytest.raises(NotFound):
        review.look_up(cyd, secret.id)
    later(office, days=2)
    assert errands.scopes_with(cyd, "approver") == ["private/cyd"]


def test_a_proposer_hears_of_a_lapse_and_may_take_back_only_what_still_waits(office, models):
    ada, bob = office.people["ada"], office.people["bob"]
    status = review.propose(ada, "system", {"kind": "status", "text": "The lift is out."})
    review.await_decision(ada, status, None)
    later(office, days=2)
    weekly_upkeep.keep_up(office.team.worker, models)
    office.work()
    assert "expired before anyone decided" in last_to(office, "ada").text

    first = review.propose(ada, "system", FACT)
    with pytest.raises(Conflict), bob.transaction() as tx:
        proposals.withdraw(tx, first.id)
    with ada.transaction() as tx:
        proposals.withdraw(tx, first.id)
    assert review.propose(ada, "system", FACT).status == "pending"


def report_the_rule(office, models):
    team, ada = office.team, office.people["ada"]
    team.write("system", "travel.md", f"{RULE}\n\n# Trains\n\nTrains are booked second class.")
    team.index(models)
    found = Answerer(models).ask(ada, Question("How much is reimbursed for meals on trips?"))
    reports.hold_question(ada, "k", "Meals?", found, models)
    errands.report_wrong(ada, None, found.citations[0].record_id, "It is 50.", "k", 1)
    assert office.work() == ["bob"]
    return office.pings[-1]


def quotable(person):
    with person.transaction() as tx:
        ids = [row[0] for row in tx.execute("select id from passages order by id")]
        return [passage.text for passage in search.passages(tx, ids)]


def test_a_corrected_document_stays_corrected_when_it_is_imported_again(office, models):
    card, ada, bob = report_the_rule(office, models), office.people["ada"], office.people["bob"]
    assert all(words in card.text for words in ("Meals?", RULE, "It is 50."))
    errands.settle(bob, card.delivery.errand.id, "correct", RULE.replace("40", "50"))
    office.work()
    assert "50 EUR" in last_to(office, "ada").text

    office.team.write("system", "travel.md", f"{RULE}\n\n# Trains\n\nTrains are first class.")
    assert sorted(quotable(ada)) == [RULE.replace("40", "50"), "Trains are first class."]
    [document] = documents.find_documents(ada, name="travel.md")
    with pytest.raises(NotFound):
        documents.mend(ada, document.id, "restored")
    documents.mend(bob, document.id, "restored")
    assert RULE in quotable(ada)


def test_a_removed_document_is_not_quoted_when_a_sync_brings_it_back(office, models):
    card = report_the_rule(office, models)
    errands.settle(office.people["bob"], card.delivery.errand.id, "remove", "")
    office.team.write("system", "travel.md", RULE)
    assert quotable(office.people["ada"]) == []
    with office.team.operator.managing() as tx:
        lines = [audit_line(entry) for entry in audit.audit_entries(tx, None, 100)]
    assert "bob removed the document" in lines[0]
    assert any("The operator made bob approver for the whole team." in line for line in lines)
    assert not any("did this" in line or "(erased)" in line for line in lines)


def test_a_proposal_that_contradicts_an_official_source_says_so(office, team, models):
    team.write("system", "handbook/travel.md", RULE)
    team.index(models)
    documents.set_official(office.people["bob"], "system", "handbook", True)
    for text in (
        "You can claim 60 EUR per day for food when travelling.",
        "Trips are booked by Kim.",
    ):
        review.propose(office.agent, "system", {"kind": "fact", "text": text}, models)
        office.work()
    assert [f"an official source:\n> {RULE}" in ping.text for ping in office.pings] == [True, False]


def test_admins_get_the_report_once_a_week(office, models):
    ada = office.people["ada"]
    for key, status in enumerate([Status.ANSWERED, Status.ANSWERED, Status.UNKNOWN]):
        reports.count_question(ada, str(key), Answer(status))
    for up in (True, False):
        reports.give_thumb(ada, "0", up)

    told = []
    for _ in range(9):
        later(office, days=1)
        weekly_upkeep.keep_up(office.team.worker, models)
        told += office.work()
    assert told == ["root"]
    assert "Questions: 3. Answered: 2 (67%).\n👍 0  👎 1" in office.pings[-1].text
    with pytest.raises(Forbidden):
        reports.last_week(ada)
