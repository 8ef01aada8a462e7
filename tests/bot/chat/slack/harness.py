"""A recording inbox, and a gateway listening in the background."""

import ctypes
import threading
import time
from contextlib import suppress
from types import SimpleNamespace

from scrubjay_bot.cards.card import LONGEST_EDIT, Button, Card, Controls, Menu, Quote
from scrubjay_bot.settings import Settings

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


def settings_for(slack, **changes):
    values = {name.removeprefix("SCRUBJAY_").lower(): value for name, value in slack.env.items()}
    # The alias, unlike the field's name, wins over a SLACK_API_URL in the environment.
    values["SCRUBJAY_SLACK_API_URL"] = values.pop("slack_api_url")
    return Settings(_env_file=None, **{**values, **changes})


def eventually(condition):
    deadline = time.monotonic() + 30
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return result


class RecordingInbox:
    captures = SimpleNamespace(holds=lambda channel: False, deleted=lambda channel, messages: None)

    def __init__(self):
        self.events = []
        self.accounts = []
        self.regroupings = []
        self.form_texts = {}
        self.places, self.reports = [], []
        self.connections = 0
        self.since = None
        self.away = False
        self.refused = 0

    def accept(self, event):
        self._reach_database(event.text)
        self.events.append(event)

    def attends(self, place, text):
        return False

    def advise(self, topic, words):
        self.reports.append(words)

    def observe(self, account):
        self.accounts.append(account)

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
        since = self.since
        self.connections += 1
        return since

    def event(self, number=1):
        """Waits for the event with this number."""
        eventually(lambda: len(self.events) >= number)
        return self.events[number - 1]

    def _reach_database(self, text=""):
        if self.away:
            self.refused += 1
            raise ConnectionError(f"could not store {text}")


class Listener(threading.Thread):
    def __init__(self, gateway, inbox):
        super().__init__(daemon=True)
        self.gateway = gateway
        self.inbox = inbox
        self.error = None

    def run(self):
        try:
            with suppress(SystemExit):
                self.gateway.listen(self.inbox)
        except Exception as error:
            self.error = error

    def interrupt(self):
        """Raises SystemExit inside `listen`, as a signal handler would on the main thread."""
        if self.is_alive():
            thread = ctypes.c_ulong(self.ident)
            ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, ctypes.py_object(SystemExit))
