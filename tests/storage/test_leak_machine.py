"""Every text carries a marker, and no marker reaches anyone who may not read it at that moment.

Who may is worked out here, from the moves alone, and never asked of the database.
"""

import itertools
import re
from collections import Counter
from contextlib import ExitStack, suppress
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, rule, run_state_machine_as_test

from scrubjay_bot.actions import (
    blockers,
    chains,
    erasure,
    errands,
    memories,
    people,
    review,
    rotations,
    scopes,
)
from scrubjay_bot.actions.snapshot import snapshot
from scrubjay_bot.actions.stuck_notes import notice_blocker
from scrubjay_bot.cards.plain import as_text
from scrubjay_bot.chat.slack.gateway import SlackGateway
from scrubjay_bot.delivery.outbox import Outbox
from scrubjay_storage import proposals
from scrubjay_storage.blockers import Move
from scrubjay_storage.errors import Refused
from scrubjay_storage.proposals import Hint
from tests.bot.chat.slack.harness import settings_for
from tests.fakes.slack import FakeSlack

MEMBERS, GUEST, ADMIN = ["ada", "bob", "cyd"], "gil", "root"
DIRECT, REVIEWED = SHARED = ["team/direct", "team/reviewed"]
OWNERS = ["ada", "bob"]
members, anyone = st.sampled_from(MEMBERS), st.sampled_from([*MEMBERS, GUEST])
shared, agents, picks = st.sampled_from(SHARED), st.sampled_from(OWNERS), st.integers(0, 50)


class Rights:
    """People go by their first name. After a merge, that is the name of one of their accounts."""

    def __init__(self):
        self.person = {name: name for name in [*MEMBERS, GUEST, ADMIN]}
        self.gone, self.grants = set(), set()
        self.owner = {agent: agent for agent in OWNERS}
        self.chain = {agent: [] for agent in OWNERS}

    def of_scope(self, scope):
        if scope.startswith("private/"):
            return {self.person[scope.removeprefix("private/")]}
        return {ADMIN} | {self.person[name] for name, held in self.grants if held == scope}

    def of_agent(self, agent):
        return {ADMIN} | {self.person[name] for name in [self.owner[agent], *self.chain[agent]]}

    def hand_over(self, leaver, heir):
        self.owner = {agent: heir if n == leaver else n for agent, n in self.owner.items()}
        for agent, names in self.chain.items():
            self.chain[agent] = [heir if name == leaver else name for name in names]


class Leaks(RuleBasedStateMachine):
    def __init__(self, new_team, checked):
        super().__init__()
        self.held, self.checked, self.rights = ExitStack(), checked, Rights()
        self.team = team = self.held.enter_context(new_team())
        self.slack = self.held.enter_context(FakeSlack())
        self.slack.limits.speed = 10**6
        self.readers, self.numbers = {}, itertools.count()
        self.memories, self.raised, self.links, self.shown = [], [], {}, {}
        self.now = datetime(2040, 1, 10, 12, tzinfo=UTC)
        team.set_clock(self.now)
        self.accounts = {
            name: self.slack.add_user(name, "guest" if name == GUEST else "member")
            for name in self.rights.person
        }
        for name, account in self.accounts.items():
            routes = {"email": "cyd@example.com"} if name == "cyd" else {"slack": account}
            team.add(name, admin=name == ADMIN, guest=name == GUEST, **routes)
        self.in_channel = {"ada"}
        self.channel = self.slack.add_channel("review", [self.accounts["ada"]], private=True)
        self.agents = {name: team.agent(f"of-{name}", name) for name in OWNERS}
        courier = SlackGateway(settings_for(self.slack))
        self.outbox = Outbox(team.worker, {"slack": courier}, {"email": self.mail})
        for name, scope in itertools.product(MEMBERS, SHARED):
            self.grant(name, scope, "approver")
        scopes.set_review_channel(team.operator, REVIEWED, f"slack#{self.channel}")
        self.set_chain("ada", ["cyd", "bob"])
        for agent, scope in zip(OWNERS, SHARED, strict=True):
            self.propose(agent, scope)
            self.write_down(agent, None)
            self.report(agent)
            self.advise(agent, scope)
            self.remember(agent, scope)
        self.time_passes(20)

    def teardown(self):
        with self.held:
            # Whatever has changed, every card is drawn once more and every page opened.
            self.team.sql("update deliveries set due_at = clock() where status = 'sent'")
            self.shown.clear()
            self.send(everything=True)
            self.look_around()

    def marker(self, readers):
        self.readers[marker := f"zq{next(self.numbers)}qz"] = readers
        return marker

    def in_scope(self, scope):
        return self.marker(lambda: self.rights.of_scope(scope))

    def check(self, where, name, text):
        person = self.rights.person[name]
        for marker in set(re.findall(r"zq\d+qz", str(text))):
            self.checked[where] += 1
            assert person in self.readers[marker]() - self.rights.gone, (where, name, marker)

    def as_person(self, name):
        return self.team.person(self.rights.person[name])

    def mail(self, delivery, card):
        self.check("mail", "cyd", as_text(card))
        self.links[delivery.link_token] = "cyd"

    # Who may read changes

    @rule(name=anyone, scope=shared, role=st.sampled_from(["reader", "approver"]))
    def grant(self, name, scope, role):
        with suppress(Refused):
            self.team.grant(name, scope, role)
            self.rights.grants.add((name, scope))

    @rule(name=anyone, scope=shared)
    def revoke(self, name, scope):
        with suppress(Refused):
            scopes.revoke(self.team.operator, name, scope)
            rights = self.rights
            rights.grants -= {(n, scope) for n in rights.person if rights.person[n] == name}

    @rule(name=st.sampled_from(["bob", GUEST]))
    def join_the_review_channel(self, name):
        self.slack.join(self.channel, self.accounts[name])
        self.in_channel.add(name)

    @rule(agent=agents, names=st.lists(members, min_size=1, max_size=2, unique=True))
    def set_chain(self, agent, names):
        with suppress(Refused):
            chains.set_chain(self.team.operator, f"of-{agent}", [f"{n}:15m" for n in names])
            self.rights.chain[agent] = names

    @rule(agent=agents, names=st.lists(members, min_size=1, max_size=2, unique=True))
    def set_rotation(self, agent, names):
        with suppress(Refused):
            ids = [people.named(self.team.operator, name).id for name in names]
            rotations.set_rotation(self.team.operator, agent, ids, timedelta(hours=8), None, "UTC")
            chains.set_chain(self.team.operator, f"of-{agent}", [f"@{agent}:15m"])
            self.rights.chain[agent] = names

    @rule(duplicate=members, kept=members)
    def merge(self, duplicate, kept):
        with suppress(Refused):
            people.merge(self.team.operator, duplicate, kept)
            rights = self.rights
            rights.person = {n: kept if p == duplicate else p for n, p in rights.person.items()}
            rights.hand_over(duplicate, kept)

    @rule(leaver=members, heir=members)
    def hand_over(self, leaver, heir):
        with suppress(Refused):
            people.deactivate(self.team.operator, leaver, heir)
            self.rights.gone.add(leaver)
            self.rights.hand_over(leaver, heir)

    @rule(pick=picks)
    def erase(self, pick):
        memory, marker = self.memories[pick % len(self.memories)]
        with suppress(Refused):
            erasure.erase(self.as_person(ADMIN), "memory", memory.id)
            self.readers[marker] = set

    # Words are written

    @rule(agent=agents, scope=shared)
    def propose(self, agent, scope):
        """It contradicts all that waits there, so each of those cards may come to show it."""
        marker, proposer = self.in_scope(scope), self.agents[agent]
        with suppress(Refused), proposer.transaction() as tx:
            others = proposals.lately_proposed(tx, scope)
            memory = proposals.propose(tx, scope, {"kind": "fact", "text": f"It costs {marker}."})
            proposals.add_hints(tx, memory, [Hint("contradiction", other) for other in others])
            self.memories.append((memory, marker))

    @rule(name=members, scope=shared)
    def remember(self, name, scope):
        """Said in the channel, which hears the outcome only if all who are there may read it."""
        fields = {"kind": "fact", "text": f"It weighs {(marker := self.in_scope(scope))}."}
        place = {"platform": "slack", "channel": self.channel, "thread": None, "direct": False}
        with suppress(Refused):
            memory = review.propose(self.as_person(name), scope, fields)
            review.await_decision(self.as_person(name), memory, place)
            self.memories.append((memory, marker))

    @rule(pick=picks, approve=st.booleans())
    def decide(self, pick, approve):
        (memory, _), admin = self.memories[pick % len(self.memories)], self.as_person(ADMIN)
        note = f"As {self.in_scope(memory.scope)} says."
        with suppress(Refused):
            if approve:
                review.decide(admin, memory.id, memory.sha256, "approved")
                memories.curate(admin, memory.id, memory.sha256, "verify", note)
            else:
                review.decide(admin, memory.id, memory.sha256, "rejected", note)

    @rule(agent=agents, scope=st.none() | shared)
    def write_down(self, agent, scope):
        """A note that is also a blocker. Its words stay within its scope."""
        scope = scope or f"private/{self.rights.owner[agent]}"
        marker, proposer = self.in_scope(scope), self.agents[agent]
        text = f"I lost access to the {marker} vault."
        with suppress(Refused):
            memory = review.propose(proposer, scope, {"kind": "fact", "text": text})
            self.memories.append((memory, marker))
            self.raised.append((agent, notice_blocker(proposer, text, scope).id))

    @rule(agent=agents)
    def report(self, agent):
        """Repeats fold into one blocker, which shows the newest detail."""
        marker = self.marker(lambda: self.rights.of_agent(agent))
        blocker = blockers.raise_blocker(self.agents[agent], "Stuck.", detail=marker, key="k")
        self.raised.append((agent, blocker.id))

    @rule(agent=agents, scope=shared)
    def advise(self, agent, scope):
        """A note on the agent's blocker, and a procedure that its card shows."""
        admin, marker = self.as_person(ADMIN), self.in_scope(scope)
        with suppress(Refused):
            blocker = blockers.raise_blocker(self.agents[agent], "Stuck.", key="k").id
            note = self.marker(lambda: self.rights.of_agent(agent))
            blockers.act(admin, blocker, Move("note", note=note))
            memory = self.team.remember(admin, scope, f"Restart {marker}.", "procedure")
            self.memories.append((memory, marker))
            fits = "insert into advice values (%s, %s, %s)"
            self.team.sql(fits, blocker, memory.version_id, next(self.numbers))

    @rule(agent=agents)
    def draft(self, agent):
        owner = self.rights.owner[agent]
        marker = self.marker(lambda: {self.rights.person[owner]})
        with suppress(Refused):
            errands.add_draft(self.agents[agent], "pat@example.com", "Rates", marker)

    # Words leave

    @rule(minutes=st.sampled_from([0, 20, 1500]))
    def time_passes(self, minutes):
        self.now += timedelta(minutes=minutes)
        self.team.set_clock(self.now)
        review.route_proposals(self.team.worker)
        blockers.escalate_batch(self.team.worker)
        rotations.announce_shifts(self.team.worker)
        self.send()

    def send(self, everything=False):
        while self.outbox.deliver_one():
            pass
        places = [("dm", [name], self.slack.private(a)) for name, a in self.accounts.items()]
        for where, names, cards in [*places, ("channel", self.in_channel, self.in_review())]:
            for card in cards:
                if self.shown.get(card.id) != card.text:
                    self.shown[card.id] = card.text
                    for name in names:
                        # A card sent before they left stays as it was, out of their reach.
                        if not (everything and self.rights.person[name] in self.rights.gone):
                            self.check(where, name, card.text)

    def in_review(self):
        return self.slack.public(self.channel)

    @rule()
    def look_around(self):
        for agent, actor in self.agents.items():
            with suppress(Refused):
                self.check("snapshot", self.rights.owner[agent], snapshot(actor, "c1").text)
                self.check("list", self.rights.owner[agent], review.all_own(actor, (), 50))
        for agent, blocker in set(self.raised):
            seen = blockers.look_up(self.agents[agent], blocker)
            self.check("own blocker", self.rights.owner[agent], seen)
        for token, name in self.links.items():
            for page in (blockers.behind_link, errands.linked_draft):
                with suppress(Refused):
                    self.check("link", name, page(self.team.api, token))
        for name in {*self.rights.person.values()} - {ADMIN}:
            for _, blocker in set(self.raised):
                with suppress(Refused):
                    self.check("list", name, blockers.story(self.as_person(name), blocker))
            for listing in (review.queue, blockers.unresolved):
                with suppress(Refused):
                    self.check("list", name, listing(self.as_person(name)))


@pytest.mark.parametrize("runs", [6, pytest.param(30, marks=pytest.mark.deployment)])
def test_no_marker_reaches_anyone_who_may_not_read_it(new_team, runs):
    checked = Counter()
    run_state_machine_as_test(
        lambda: Leaks(new_team, checked),
        settings=settings(max_examples=runs, stateful_step_count=25, phases=[Phase.generate]),
    )

    ways = {"dm", "channel", "mail", "snapshot", "own blocker", "link", "list"}
    assert {way for way in ways if checked[way] >= 5} == ways
