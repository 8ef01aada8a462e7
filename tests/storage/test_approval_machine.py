"""No sequence of moves yields approved text that an authorised person did not see."""

import itertools
from contextlib import suppress
from datetime import timedelta

import psycopg
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    Bundle,
    RuleBasedStateMachine,
    invariant,
    multiple,
    rule,
    run_state_machine_as_test,
)

from scrubjay_bot.actions import memories, people, review, scopes
from scrubjay_storage.errors import Refused

NAMES = ["ada", "bob"]
names = st.sampled_from(NAMES)
texts = st.sampled_from([f"The rate is {number}." for number in range(4)])
channels = st.sampled_from(["slack", "discord", "cli"])
numbers = itertools.count()


class Approvals(RuleBasedStateMachine):
    cards = Bundle("cards")

    def __init__(self, team, agents, approvals):
        super().__init__()
        self.team, self.agents, self.approvals = team, agents, approvals
        self.scope = f"team/t{next(numbers)}"
        self.roles = {"ada": "approver", "bob": "contributor"}
        for name, role in self.roles.items():
            team.grant(name, self.scope, role)
        self.seen = set()

    def person(self, name, channel):
        if channel == "cli":
            return self.team.operator.as_person(people.named(self.team.operator, name).id)
        return self.team.person(name, channel)

    def consents(self, name, text):
        """They had these words in front of them, and pressed a button that approves."""
        if self.roles[name] == "approver":
            self.seen.add((name, text))

    def cards_of(self, act):
        with suppress(Refused):
            return multiple(act())
        return multiple()

    @rule(target=cards, name=names, text=texts, by_agent=st.booleans())
    def propose(self, name, text, by_agent):
        proposer = self.agents[name] if by_agent else self.person(name, "slack")
        fields = {"kind": "fact", "text": text}
        return self.cards_of(lambda: review.propose(proposer, self.scope, fields))

    @rule(target=cards, card=cards, name=names, text=texts)
    def revise(self, card, name, text):
        return self.cards_of(lambda: review.revise(self.agents[name], card.id, {"text": text}))

    @rule(card=cards, name=names, channel=channels, approve=st.booleans(), times=st.integers(1, 2))
    def click(self, card, name, channel, approve, times):
        if approve:
            self.consents(name, card.text)
        for _ in range(times):
            with suppress(Refused):
                verdict = "approved" if approve else "rejected"
                review.decide(self.person(name, channel), card.id, card.sha256[:24], verdict)

    @rule(target=cards, card=cards, name=names, text=st.none() | texts)
    def amend(self, card, name, text):
        self.consents(name, text or card.text)
        change = {"text": text} if text else {"lasts": timedelta(days=7)}
        person = self.person(name, "slack")
        return self.cards_of(lambda: review.amend(person, card.id, card.sha256, **change).latest)

    @rule(target=cards, card=cards, name=names, text=texts)
    def correct(self, card, name, text):
        self.consents(name, text)
        person = self.person(name, "discord")
        return self.cards_of(lambda: memories.correct(person, card.id, card.sha256, text))

    @rule(card=cards, name=names)
    def agent_tries_to_approve(self, card, name):
        with pytest.raises((Refused, psycopg.errors.InsufficientPrivilege)):
            review.decide(self.agents[name], card.id, card.sha256, "approved")

    @rule(name=names, role=st.sampled_from([None, "reader", "contributor", "approver"]))
    def change_grant(self, name, role):
        if role:
            self.team.grant(name, self.scope, role)
        elif self.roles[name]:
            scopes.revoke(self.team.operator, name, self.scope)
        self.roles[name] = role

    @invariant()
    def what_was_just_approved_was_just_seen(self):
        query = """select version_id, decided_by, text, ended_at is null as in_use, id, array(
                       select text from passages where version_id = p.version_id) as citable
                   from proposals as p where scope = %s and decided_by is not null
                     and status = 'approved'"""
        approved = self.team.owner.execute(query, [self.scope]).fetchall()
        for version in approved:
            if version.version_id not in self.approvals:
                assert (version.decided_by, version.text) in self.seen
                self.approvals.add(version.version_id)
            assert version.citable == [version.text] * version.in_use
        in_use = [version.id for version in approved if version.in_use]
        assert len(in_use) == len(set(in_use))
        self.seen.clear()


def test_approved_text_was_always_seen_by_an_approver(team):
    for name in NAMES:
        team.add(name)
    agents = {name: team.agent(f"{name}-agent", name) for name in NAMES}
    team.owner, approvals = team.enter_context(team.connect()), set()
    run_state_machine_as_test(
        lambda: Approvals(team, agents, approvals),
        settings=settings(max_examples=25, stateful_step_count=30),
    )

    assert len(approvals) > 10
    unapproved = (
        "select 1 from passages join proposals using (version_id) where status <> 'approved'"
    )
    assert team.sql(unapproved) == []
