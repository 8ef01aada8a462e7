import threading
import time
from types import SimpleNamespace

from scrubjay_bot.cards.card import (
    LONGEST_EDIT,
    Button,
    Card,
    Controls,
    Heading,
    Menu,
    PersonPicker,
    Quote,
)

CARD = Card(
    "A proposal",
    (
        Heading("A proposal"),
        Quote("We bill monthly."),
        Controls(
            (
                Button("Approve", "approve:1", "primary"),
                Button("Reject", "reject:1", "danger", prompt="Why not?"),
            )
        ),
        Controls((PersonPicker("Hand over", "hand:1"),)),
    ),
)
EDIT = "edit:".ljust(62, "7")
REVIEW = Card(
    "Review",
    (
        Quote("We bill monthly."),
        Controls((Button("Edit", EDIT, prompt="The text", prefilled=True),)),
        Controls((Menu("Reject", "why:".ljust(90, "7"), (("Wrong", "w"), ("Stale", "s"))),)),
    ),
)
AWKWARD = "  <@1> & *so* on \N{BIRD}\n\n".ljust(LONGEST_EDIT, " ")


def eventually(look):
    deadline = time.monotonic() + 30
    while not (found := look()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return found


def post(courier, place, card, key="key", *, maybe_sent=False):
    return [
        courier.post(place, message, f"{key}.{n}", maybe_sent=maybe_sent)
        for n, message in enumerate(courier.render(card))
    ]


class RecordingInbox:
    captures = SimpleNamespace(holds=lambda channel: False, deleted=lambda channel, messages: None)

    def __init__(self):
        self.events, self.accounts = {}, {}
        self.regroupings = []
        self.form_texts = {}
        self.places, self.reports = [], []
        self.sessions = self.refusals = 0
        self.since = None
        self.away = False
        self.unblocked = threading.Event()
        self.unblocked.set()

    def _reach_database(self):
        assert self.unblocked.wait(30)
        if self.away:
            self.refusals += 1
            raise ConnectionError

    def accept(self, event):
        self._reach_database()
        self.events.setdefault(event.id, event)

    def attends(self, place, text):
        return False

    def observe(self, account):
        self._reach_database()
        self.accounts[account.id] = account

    def regrouped(self, channel):
        self.regroupings.append(channel)

    def form_text(self, account, action):
        self._reach_database()
        return self.form_texts.get((account, action), "")

    def recent_places(self):
        return self.places

    def report(self, topic, summary):
        self.reports.append(summary)

    def connected(self):
        self._reach_database()
        self.sessions += 1
        return self.since

    def event(self, event_id):
        return eventually(lambda: self.events.get(event_id))

    def status(self, user):
        return self.accounts[user].status if user in self.accounts else None
