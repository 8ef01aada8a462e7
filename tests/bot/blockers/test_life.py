"""A blocker's life against a model of it, on nights when the clocks change."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from scrubjay_bot.actions import people
from scrubjay_bot.delivery.courier import DeliveryError
from scrubjay_storage.errors import Conflict

EVENINGS = [
    ("Europe/Warsaw", "2040-03-24T21:00"),
    ("Europe/Warsaw", "2040-10-27T21:00"),
    ("America/New_York", "2040-03-10T21:00"),
    ("America/New_York", "2040-11-03T21:00"),
    ("Australia/Lord_Howe", "2040-10-06T21:00"),
]
CHAIN = {1: ("ada", 30), 2: ("bob", 60)}
MINUTE = timedelta(minutes=1)
picks = st.integers(0, 9)


@dataclass
class Expected:
    id: str
    key: str
    urgent: bool
    count: int = 1
    status: str = "open"
    holder: str | None = None
    step: int = 0
    due: datetime | None = None
    note: str | None = None


class Life(RuleBasedStateMachine):
    """Ada sleeps from 22:00 to 07:00, and Bob's mailbox comes and goes."""

    def __init__(self, run):
        super().__init__()
        self.run, self.blockers, self.owed = run, [], set()
        run.owner.execute("truncate blockers cascade")
        run.pings.clear()
        run.failing.clear()

    @initialize(evening=st.sampled_from(EVENINGS))
    def begin(self, evening):
        self.zone = ZoneInfo(evening[0])
        self.run.set_clock(datetime.fromisoformat(evening[1]).replace(tzinfo=self.zone))
        people.configure(self.run.team.operator, "ada", zone=evening[0], quiet="22:00-07:00")
        self.report("a", False)

    def asleep(self, name, blocker):
        hour = self.run.now.astimezone(self.zone).hour
        return name == "ada" and not blocker.urgent and not 7 <= hour < 22

    def climb(self, blocker, step):
        later = ("root", min(15 * 2 ** max(step - 3, 0), 480))
        own = (blocker.holder, dict(CHAIN.values()).get(blocker.holder, 15))
        name, minutes = own if step == 0 else CHAIN.get(step, later)
        twice = step == 1 and name == blocker.holder
        if name is None or twice or f"{name}@example.com" in self.run.failing:
            self.climb(blocker, step + 1)
        else:
            blocker.status, blocker.step, blocker.due = (
                "open",
                step,
                self.run.now + minutes * MINUTE,
            )
            self.owed.add((name, blocker.id))

    def settle(self):
        """Exactly those who are owed a ping and awake get one, singly or in a digest."""
        known, self.run.pings[:] = {b.id: b for b in self.blockers}, []
        self.run.work()
        # Digests are tested elsewhere; here they need not wait.
        hurry = "update deliveries set due_at = clock() where due_at <= clock() + '1 minute'"
        if self.run.owner.execute(hurry).rowcount:
            self.run.work()
        told = [(p.delivery.person, b.id) for p in self.run.pings for b in p.delivery.blockers]
        due = {(name, id) for name, id in self.owed if not self.asleep(name, known[id])}
        assert sorted(told) == sorted(due)
        self.owed -= due

    @rule(key=st.sampled_from("abc"), urgent=st.sampled_from([False, False, False, True]))
    def report(self, key, urgent):
        raised = self.run.report(key=key, urgent=urgent)
        earlier = [b for b in self.blockers if b.key == key]
        if earlier and earlier[-1].status != "resolved":
            assert raised == earlier[-1].id
            earlier[-1].count += 1
            earlier[-1].urgent |= urgent
        else:
            assert self.run.read(raised).last_fix == (earlier[-1].note if earlier else None)
            self.blockers.append(Expected(raised, key, urgent))
            self.climb(self.blockers[-1], 1)
        self.settle()

    def move_to(self, moment):
        self.run.set_clock(moment)
        for blocker in self.blockers:
            if blocker.due and blocker.due <= self.run.now:
                self.climb(blocker, blocker.step + 1 if blocker.status == "open" else 0)
        self.settle()

    @rule(minutes=st.sampled_from([15, 30, 60, 120, 240]))
    def time_passes(self, minutes):
        self.move_to(self.run.now + minutes * MINUTE)

    @precondition(lambda self: self.owed)
    @rule()
    def morning_comes(self):
        wall = self.run.now.astimezone(self.zone)
        morning = (wall + timedelta(hours=2)).replace(hour=7, minute=0)
        if morning - wall > 5 * MINUTE:
            self.move_to(morning - 5 * MINUTE)
        self.move_to(morning)

    @rule()
    def bobs_mailbox_comes_or_goes(self):
        if not self.run.failing.pop("bob@example.com", None):
            self.run.failing["bob@example.com"] = DeliveryError("refused", permanent=True)

    @rule(
        pick=picks,
        name=st.sampled_from(["ada", "bob", "root"]),
        verb=st.sampled_from(["acknowledge", "snooze", "reassign", "resolve"]),
        minutes=st.sampled_from([60, 1440]),
    )
    def act(self, pick, name, verb, minutes):
        blocker = self.blockers[-1 - pick % len(self.blockers)]
        heir = people.named(self.run.team.operator, name).id
        fields = {"seconds": minutes * 60, "person": heir, "note": f"Fix {pick}"}
        if blocker.status == "resolved":
            with pytest.raises(Conflict):
                self.run.act(name, blocker.id, verb, **fields)
            return
        self.run.act(name, blocker.id, verb, **fields)
        self.owed = {owed for owed in self.owed if owed[1] != blocker.id}
        blocker.holder = name
        if verb == "reassign":
            self.climb(blocker, 0)
        elif verb == "resolve":
            blocker.status, blocker.due, blocker.note = "resolved", None, fields["note"]
        else:
            blocker.status, pause = (
                ("snoozed", minutes) if verb == "snooze" else ("acknowledged", 240)
            )
            blocker.due = self.run.now + pause * MINUTE
        self.settle()

    @invariant()
    def each_is_as_expected_and_none_is_silent(self):
        rows = self.run.owner.execute("select id, status, count, due_at from blockers").fetchall()
        assert set(map(tuple, rows)) == {(b.id, b.status, b.count, b.due) for b in self.blockers}
        assert all(row.status == "resolved" or row.due_at > self.run.now for row in rows)


def test_a_blockers_life(run):
    run.chain(*(f"{name}:{minutes}m" for name, minutes in CHAIN.values()))
    size = settings(max_examples=15, stateful_step_count=25)
    run_state_machine_as_test(lambda: Life(run), settings=size)
