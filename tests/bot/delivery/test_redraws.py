"""A card is drawn again long after it was sent, for whoever may read it by then."""

from datetime import UTC, datetime, timedelta

import pytest

from scrubjay_bot.actions import (
    blockers,
    chains,
    errands,
    memories,
    people,
    reports,
    review,
    scopes,
)
from scrubjay_bot.actions.snapshot import snapshot
from scrubjay_bot.answer import Answer, Status
from scrubjay_bot.chat.slack.gateway import SlackGateway
from scrubjay_bot.delivery.outbox import Outbox
from scrubjay_storage import proposals
from scrubjay_storage.errors import NotFound
from scrubjay_storage.proposals import Hint
from tests.bot.chat.slack.harness import settings_for
from tests.fakes.slack import FakeSlack

SCOPE, LATER = "team/ops", "zanzibar"


class Office:
    def __init__(self, team, slack):
        self.team, self.slack = team, slack
        self.accounts = {name: slack.add_user(name) for name in ("ann", "bob")}
        self.ann, self.bob = (
            team.add(name, slack=account, grants={SCOPE: "approver"})
            for name, account in self.accounts.items()
        )
        self.agent = team.agent("scout", "bob")
        self.outbox = Outbox(team.worker, {"slack": SlackGateway(settings_for(slack))}, {})

    def send(self):
        self.team.sql("update deliveries set due_at = now() where due_at > now()")
        while self.outbox.deliver_one():
            pass

    def shown(self, name):
        self.send()
        return " ".join(card.text for card in self.slack.private(self.accounts[name]))

    def propose(self, text, against=None):
        with self.agent.transaction() as tx:
            proposal = proposals.propose(tx, SCOPE, {"kind": "fact", "text": text})
            proposals.add_hints(tx, proposal, [Hint("contradiction", against)] if against else [])
        return proposal

    def approve(self, proposal):
        review.decide(self.bob, proposal.id, proposal.sha256, "approved")

    def review_channel(self):
        channel = self.slack.add_channel("review", list(self.accounts.values()), private=True)
        scopes.set_review_channel(self.team.operator, SCOPE, f"slack#{channel}")
        return channel


@pytest.fixture
def office(team):
    with FakeSlack() as slack:
        yield Office(team, slack)


@pytest.mark.parametrize("revoked", [False, True])
@pytest.mark.parametrize("news", ["hint", "reason"])
def test_a_card_gains_later_words_only_for_someone_who_may_still_read(office, news, revoked):
    first = office.propose("The rate is 900.")
    assert "900" in office.shown("ann")
    if revoked:
        scopes.revoke(office.team.operator, "ann", SCOPE)
    if news == "hint":
        office.approve(office.propose(f"The rate is {LATER}.", against=first))
    else:
        review.decide(office.bob, first.id, first.sha256, "rejected", LATER)

    assert (LATER in office.shown("ann"), "900" in office.shown("ann")) == (not revoked,) * 2


@pytest.mark.parametrize("revoked", [False, True])
def test_an_errands_card_gains_a_later_verification_likewise(office, revoked):
    memory = office.team.remember(office.ann, SCOPE, "The rate is 900.")
    errands.report_wrong(office.bob, memory.id, None, "It went up.")
    assert "It went up." in office.shown("ann")
    if revoked:
        scopes.revoke(office.team.operator, "ann", SCOPE)
    memories.curate(office.bob, memory.id, memory.sha256, "verify", LATER)
    office.team.sql("select redraw(null, id) from errands")

    assert (LATER in office.shown("ann")) == (not revoked)


def test_a_review_channel_that_a_guest_has_joined_loses_its_card_to_the_approvers(office):
    channel, slack = office.review_channel(), office.slack
    first = office.propose("The rate is 900.")
    office.send()
    assert "900" in slack.public(channel)[0].text and not office.shown("ann")

    slack.join(channel, slack.add_user("gus", "guest"))
    office.approve(office.propose(f"The rate is {LATER}.", against=first))
    office.send()
    [card] = slack.public(channel)
    assert "no longer shown" in card.text and LATER not in card.text
    assert "900" in office.shown("ann")


def test_a_review_card_outlasts_a_failed_look_at_its_channel(office):
    channel = office.review_channel()
    office.slack.fail_next("conversations.members", "outage")
    office.propose("The rate is 900.")
    office.send()
    office.send()

    assert "900" in office.slack.public(channel)[0].text and not office.shown("ann")


def test_someone_taken_off_a_chain_does_not_get_the_newest_detail(office):
    chains.set_chain(office.team.operator, "scout", ["ann:15m"])
    blockers.raise_blocker(office.agent, "Stuck.", detail="At first.", key="k")
    assert "At first." in office.shown("ann")
    chains.set_chain(office.team.operator, "scout", ["bob:15m"])
    blockers.raise_blocker(office.agent, "Stuck.", detail=LATER, key="k")

    assert LATER not in office.shown("ann") + str(blockers.unresolved(office.ann))


def test_an_heir_does_not_inherit_the_words_of_a_private_note(office):
    agent = office.team.agent("diary", "ann")
    note = blockers.notice_blocker(agent, f"I lost access to the {LATER} vault.", "private/ann")
    assert LATER in snapshot(agent, "c1").text
    people.deactivate(office.team.operator, "ann", "bob")

    read = [snapshot(agent, "c1"), snapshot(agent), blockers.look_up(agent, note.id)]
    assert LATER not in str(read) + office.shown("bob")
    assert [blocker.id for blocker in blockers.unresolved(office.bob)] == [note.id]


def test_a_drafts_link_ends_with_its_owner(office):
    errands.add_draft(office.agent, "pat@example.com", "Rates", LATER)
    [[token]] = office.team.sql("select link_token from deliveries")
    assert LATER in str(errands.linked_draft(office.team.api, token))
    people.deactivate(office.team.operator, "bob", "ann")

    with pytest.raises(NotFound):
        errands.linked_draft(office.team.api, token)


def test_what_waits_for_a_merged_person_goes_to_the_one_kept(office, models):
    team = office.team
    twin = team.add("twin", grants={SCOPE: "contributor"})
    reports.hold_question(twin, "q", "Who repairs the boiler?", Answer(Status.UNKNOWN), None)
    errands.ask_a_person(twin, "q", SCOPE)
    errands.hold_memory(twin, "m", {"kind": "fact", "text": "Bins go on Monday."})
    people.merge(team.operator, "twin", "ann")
    [[asked]] = team.sql("select id from errands")
    errands.settle(office.bob, asked, "reply", "Heating Brothers do.")

    assert "A reply to your question" in office.shown("ann")
    # Also under the identity that a half-answered message still holds.
    assert errands.propose_held(twin, "m", SCOPE, models).proposed_by == "ann"


def test_the_card_of_a_proposal_that_expires_says_so_and_loses_its_buttons(office):
    until = datetime.now(UTC) + timedelta(days=1)
    review.propose(office.agent, SCOPE, {"kind": "status", "text": "Busy.", "valid_until": until})
    for now, decidable in ((until - timedelta(seconds=1), True), (until, False)):
        office.team.set_clock(now)
        while office.outbox.deliver_one():
            pass
        [card] = office.slack.private(office.accounts["ann"])
        assert ("Approve" in card.controls, "It expired on" not in card.text) == (decidable,) * 2
