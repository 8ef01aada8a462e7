from datetime import UTC, datetime, timedelta

import pytest

from scrubjay_bot.actions import documents, errands, memories, people, reports, review, scopes
from scrubjay_bot.actions.questions import Answerer
from scrubjay_bot.answer import Answer, Question, Status
from scrubjay_storage import deliveries
from scrubjay_storage.errors import Conflict, Forbidden, Invalid

OLD, NEW = "Acme's day rate is 900 EUR.", "Acme's day rate is 950 EUR."
QUESTION = Question("What is Acme's day rate?")
ACME = "client/acme"
START = datetime(2030, 1, 1, tzinfo=UTC)


@pytest.fixture
def ada(team):
    team.set_clock(START)
    return team.add("ada", slack="UADA", grants={ACME: "approver"})


def fact(text, **more):
    return {"kind": "fact", "text": text, **more}


def told(team):
    return [row.address for row in team.sql("select address from deliveries order by created_at")]


@pytest.mark.parametrize("field", ["text", "reason", "excerpt"])
@pytest.mark.parametrize("hidden", ["\U000e0041", "\u202e", "\u200b"])
def test_hidden_text_is_refused_wherever_it_stands(ada, field, hidden):
    with pytest.raises(Invalid, match=f"The {field} holds a hidden character, U\\+"):
        review.propose(ada, ACME, fact(OLD) | {field: f"Pay{hidden}now"})


def test_emoji_and_ordinary_scripts_pass_and_secrets_are_never_stored(team, ada):
    plain = (
        "👩🏽‍💻 🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f שלום می‌خواهم żółć"
    )
    key = "xoxb-" + "1234567890-" * 2 + "abcdefghijklmnopqrstuvwx"

    assert review.propose(ada, ACME, fact(plain)).text == plain
    review.propose(ada, ACME, fact(f"The bot uses {key} to post."))
    assert key not in str(team.sql("select * from versions"))


def test_an_edit_that_is_redacted_is_not_approved_unseen(ada):
    proposal = review.propose(ada, ACME, fact(OLD))
    text = "The key is xoxb-" + "1234567890-" * 2 + "abcdefghijklmnopqrstuvwx"

    assert review.amend(ada, proposal.id, proposal.sha256, text=text).latest.status == "pending"


def test_outside_text_stays_marked_through_revisions(team, ada):
    agent = team.agent("scout", "ada")
    proposal = review.propose(agent, ACME, fact(OLD, outside="web"))

    assert review.revise(agent, proposal.id, {"text": NEW, "outside": None}).outside == "web"


def test_sending_the_same_revision_again_makes_no_new_version(team, ada):
    agent = team.agent("scout", "ada")
    first = review.propose(agent, ACME, fact(OLD))

    assert review.propose(agent, ACME, fact(f" {OLD.lower()}")) == first
    assert review.revise(agent, first.id, {"text": OLD}) == first
    assert told(team) == ["UADA"]


def test_a_hint_is_shown_only_to_those_who_may_read_it(team, ada, models):
    team.grant("ada", "system", "approver")
    team.add("gus", guest=True, slack="UGUS", grants={ACME: "approver"})
    team.remember(ada, "system", OLD)
    review.propose(team.agent("scout", "ada"), ACME, fact(NEW), models)

    with team.worker.transaction() as tx:
        cards = {card.address: card for card in (deliveries.lease(tx), deliveries.lease(tx))}
    assert [(h.relation, h.other.text) for h in cards["UADA"].hints] == [("contradiction", OLD)]
    assert cards["UGUS"].hints == ()


def test_one_left_waiting_is_brought_up_again_and_then_goes_to_the_admins(team, ada):
    team.add("boss", admin=True, slack="UBOSS")
    review.propose(ada, ACME, fact(OLD))
    for days, expected in [(0.5, 1), (1.1, 2), (2, 2), (3.1, 3), (4, 3)]:
        team.set_clock(START + timedelta(days))
        review.route_proposals(team.worker)
        assert told(team) == ["UADA", "UADA", "UBOSS"][:expected]


def test_a_scope_can_require_a_second_person(team, ada):
    bob = team.add("bob", slack="UBOB", grants={ACME: "approver"})
    scopes.set_rule(team.operator, ACME, "second-person", True)
    hers = review.propose(team.agent("scout", "ada"), ACME, fact(OLD))

    assert told(team) == ["UBOB"]
    assert review.decide(ada, hers.id, hers.sha256, "approved").outcome == "second"
    his = review.amend(bob, hers.id, hers.sha256, text=NEW)
    assert his.outcome == "second"
    assert review.decide(ada, hers.id, his.latest.sha256, "approved").outcome == "decided"


def test_a_scope_can_answer_from_approved_material_only(team, ada, models):
    def status():
        return Answerer(models).ask(ada, QUESTION).status

    team.write(ACME, "contract.md", OLD)
    scopes.set_rule(team.operator, ACME, "approved-only", True)
    assert status() is Status.UNKNOWN

    [document] = documents.find_documents(ada, name="contract.md")
    documents.approve_document(ada, document.id, document.sha256)
    assert status() is Status.ANSWERED
    team.write(ACME, "contract.md", NEW)
    assert status() is Status.UNKNOWN
    scopes.set_rule(team.operator, ACME, "approved-only", False)
    assert [c.quote for c in Answerer(models).ask(ada, QUESTION).citations] == [NEW]


@pytest.mark.parametrize("official", ["handbook", "wiki"])
def test_an_official_source_ranks_higher_without_being_approved(team, ada, models, official):
    team.write(ACME, "handbook/rates.md", OLD, title="Rates")
    team.write(ACME, "wiki/rates.md", NEW, title="Rates")
    documents.set_official(ada, ACME, official, True)

    first = Answerer(models).ask(ada, QUESTION).citations[0]
    assert (first.source, first.standing) == (f"{official}/rates.md", "unreviewed")


def test_an_expired_memory_is_unknown_and_says_when_it_expired(team, ada, models):
    memory = team.remember(ada, ACME, OLD, "status")
    team.set_clock(START + timedelta(days=2))
    answer = Answerer(models).ask(ada, QUESTION)

    assert (answer.status, answer.citations) == (Status.UNKNOWN, ())
    assert answer.expired_at == memory.valid_until == START + timedelta(days=1)
    assert Answerer(models).ask(ada, Question("What should I feed a hamster?")).expired_at is None
    assert Answerer(models).ask(team.add("bob"), QUESTION).expired_at is None


def test_what_was_believed_on_a_date(team, ada):
    memory = team.remember(ada, ACME, OLD)
    team.set_clock(START + timedelta(days=10))
    memories.correct(ada, memory.id, memory.sha256, NEW)

    believed = [memories.believed(ada, START + timedelta(days), 10) for days in (-1, 5, 15)]
    assert [[m.text for m in found] for found in believed] == [[], [OLD], [NEW]]


def test_only_an_approver_verifies(team, ada):
    memory = team.remember(ada, ACME, OLD)
    with pytest.raises(Forbidden):
        memories.curate(
            team.add("bob", grants={ACME: "contributor"}), memory.id, "", "verify", "So."
        )
    with pytest.raises(Invalid, match="how you checked"):
        memories.curate(ada, memory.id, memory.sha256, "verify", " ")


def approve(person, proposal):
    return review.decide(person, proposal.id, proposal.sha256, "approved")


def in_use(person):
    return [memory.text for memory in memories.believed(person, None, 10)]


def errands_of(team, kind):
    query = "select id, facts from errands where kind = %s and outcome is null"
    return team.sql(query, kind)


def test_a_correction_that_was_overtaken_is_shown_again_before_it_replaces_the_other(team, ada):
    memory = team.remember(ada, ACME, OLD)
    bob = team.add("bob", grants={ACME: "contributor"})
    late = memories.correct(bob, memory.id, memory.sha256, "Acme's day rate is 990 EUR.")
    memories.correct(ada, memory.id, memory.sha256, NEW)

    again = approve(ada, late)
    assert (again.outcome, again.latest.replaces, in_use(ada)) == ("outdated", [NEW], [NEW])
    approve(ada, again.latest)
    assert in_use(ada) == [late.text]


def test_an_agents_owner_corrects_its_memory_in_place_but_not_over_a_waiting_change(team, ada):
    bob = team.add("bob", grants={ACME: "contributor"})
    agent = team.agent("scout", "bob")
    memory = approve(ada, review.propose(agent, ACME, fact(OLD))).latest
    waiting = review.revise(agent, memory.id, {"text": NEW})
    with pytest.raises(Conflict, match="waiting for a decision"):
        memories.correct(bob, memory.id, memory.sha256, "It is free.")

    review.decide(ada, waiting.id, waiting.sha256, "rejected")
    assert memories.correct(bob, memory.id, memory.sha256, "It is free.").id == memory.id


def test_an_expired_memory_can_be_corrected_or_given_a_new_end(team, ada):
    one, other = (team.remember(ada, ACME, text, "status") for text in (OLD, "The lift is shut."))
    team.set_clock(START + timedelta(days=5))

    corrected = memories.correct(ada, one.id, one.sha256, NEW)
    assert (corrected.status, corrected.valid_until) == ("pending", START + timedelta(days=6))
    assert memories.extend(ada, other.id, other.sha256, None).valid_until is None
    assert in_use(ada) == [other.text]


def test_nobody_is_chased_about_a_proposal_that_has_expired(team, ada):
    review.propose(ada, ACME, {"kind": "status", "text": OLD})
    team.set_clock(START + timedelta(days=9))
    review.route_proposals(team.worker)

    assert (told(team), review.queue(ada).length) == (["UADA"], 0)


def test_a_proposal_that_nobody_may_approve_is_reported_once(team, ada):
    people.configure(team.operator, "ada", role="admin")
    scopes.set_rule(team.operator, ACME, "second-person", True)
    review.propose(ada, ACME, fact(OLD))
    review.propose(ada, ACME, fact(NEW))

    assert [row.facts for row in errands_of(team, "undecidable")] == [{"scope": ACME}]
    assert told(team) == ["UADA"]


def test_merging_two_accounts_makes_no_second_person(team, ada):
    scopes.set_rule(team.operator, ACME, "second-person", True)
    hers = review.propose(team.add("ada2", grants={ACME: "contributor"}), ACME, fact(OLD))
    people.merge(team.operator, "ada2", "ada")

    assert approve(ada, hers).outcome == "second"


def test_evidence_is_judged_again_when_the_hypothesis_changes(team, ada):
    idea = team.remember(ada, ACME, "Acme will renew.", "hypothesis")
    memories.attach_evidence(ada, idea.id, "https://example.com/a", "Acme is cutting costs.")
    errands.settle(ada, errands_of(team, "evidence")[0].id, "opposing", "")
    memories.correct(ada, idea.id, idea.sha256, "Acme will not renew.")

    versions, [evidence] = memories.story(ada, idea.id)
    assert (evidence.mark, versions[-1].challenged) == (None, False)
    assert len(errands_of(team, "evidence")) == 1


def test_of_two_waiting_proposals_the_other_is_hinted_at_once_one_is_approved(team, ada, models):
    first, second = (review.propose(ada, ACME, fact(text), models) for text in (OLD, NEW))
    assert review.queue(ada).shown[0].hints == []
    approve(ada, second)

    [queue] = review.queue(ada).shown
    assert (queue.proposal.id, [hint.other.text for hint in queue.hints]) == (first.id, [NEW])


def test_a_passage_says_when_the_proposal_made_from_it_was_rejected(team, ada, models):
    team.write(ACME, "call.md", OLD)
    proposal = review.propose(ada, ACME, fact("We charge 900.", excerpt=OLD))
    assert Answerer(models).ask(ada, QUESTION).citations[0].fate is None
    review.decide(ada, proposal.id, proposal.sha256, "rejected")

    assert Answerer(models).ask(ada, QUESTION).citations[0].fate == "rejected"


def test_whoever_asked_hears_when_their_question_is_dismissed(team, ada):
    bob = team.add("bob", slack="UBOB", grants={ACME: "reader"})
    reports.hold_question(bob, "key", QUESTION.text, Answer(Status.UNKNOWN), None)
    errands.ask_a_person(bob, "key", ACME)
    errands.settle(ada, errands_of(team, "question")[0].id, "close", "")

    assert sorted(told(team)) == ["UADA", "UBOB"]
    assert errands_of(team, "reply")[0].facts == {
        "question": QUESTION.text,
        "text": None,
        "place": None,
    }
