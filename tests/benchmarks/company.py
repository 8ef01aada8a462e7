"""`scrubjay up` for 5,000 people, 500 channels, 200 scopes and 500 waiting proposals.

The stand-ins' rate limits run fast while the company is set up, and in real time afterwards.
"""

import tempfile
import time
from collections import Counter
from contextlib import contextmanager

from scrubjay_bot.actions import review
from tests.benchmarks.timing import Report, p50, p95
from tests.fakes.discord import FakeDiscord
from tests.fakes.slack import FakeSlack
from tests.support.stack import Stack, eventually

PEOPLE, FEW, CROWD, CHANNELS, SCOPES, PROPOSALS = 5000, 50, 1000, 500, 200, 500
APPROVALS = 40
TEXT, QUESTION = "The office closes at 18:00 on Fridays.", "When does the office close on Fridays?"
_REPLIES = ("chat.postMessage", "POST /channels/")


class Company:
    def __init__(self, stack, chat, people):
        self.stack, self.chat = stack, chat
        self.accounts = [chat.add_user(f"p{number}") for number in range(people)]
        self.hall = chat.add_channel("hall", self.accounts[:CROWD])
        for number in range(CHANNELS - 1):
            chat.add_channel(f"room{number}", [self.accounts[number % people]])
        self.team = stack.start().team
        chat.wait_connected()
        enrolled = "select count(*) >= %s from people"
        eventually(lambda: time.sleep(1) or self.team.sql(enrolled, people)[0][0], 900)

    def fill(self):
        team = self.team
        team.add("owner")
        for number in range(SCOPES):
            team.grant(f"p{number % FEW}", f"team/t{number}", "approver")
            team.grant("owner", f"team/t{number}", "contributor")
        team.sql(
            "insert into grants select p.id, s.id, 'reader' from people as p join scopes as s"
            " on s.name = 'team/t' || p.id % 200 on conflict do nothing"
        )
        team.write("system", "office.md", TEXT)
        agent = team.agent("scout", "owner")
        for number in range(PROPOSALS):
            fields = {"kind": "fact", "text": f"Rule {number} holds."}
            review.propose(agent, f"team/t{number % SCOPES}", fields)
        self.stack.indexed()
        self.rest("select 1 from deliveries where due_at is not null")

    def rest(self, busy):
        eventually(lambda: time.sleep(1) or not self.team.sql(busy), 900)

    def calls_of(self, act):
        before = len(self.chat.calls_made())
        act()
        return Counter(self.chat.calls_made()[before:])

    def ask(self):
        replies = len(self.chat.public(self.hall))
        self.chat.mention(self.accounts[0], self.hall, QUESTION)
        eventually(lambda: len(self.chat.public(self.hall)) > replies)
        assert TEXT in self.chat.public(self.hall)[-1].text
        self.rest("select 1 from chat_events where due_at is not null")

    def reconnect(self):
        """As each platform does by itself every few hours."""
        getattr(self.chat, "ask_to_reconnect", self.chat.drop_connection)()
        time.sleep(20)
        self.chat.wait_connected()

    def approve(self, number):
        """Seconds from the click until the card says so."""
        account = self.accounts[number]
        card = next(seen for seen in self.chat.private(account) if "Approve" in seen.controls)
        began = time.perf_counter()
        self.chat.click(account, card, "Approve")
        eventually(lambda: any("Approved by" in seen.text for seen in self.chat.private(account)))
        seconds = time.perf_counter() - began
        # Within Slack's 50 edits a minute, and over several rounds of upkeep.
        time.sleep(1.5)
        return seconds


@contextmanager
def company(server, people):
    with tempfile.TemporaryDirectory() as home, server() as chat, Stack(home, chat.env) as stack:
        if chat.name == "slack":
            chat.methods.page_size = 1000
        made = Company(stack, chat, people)
        made.fill()
        chat.limits.speed = 1
        yield made
        assert chat.violations == []


def _calls(made, report):
    name = made.chat.name
    made.ask()
    asked = [made.calls_of(made.ask) for _ in range(5)]
    besides = [Counter({c: n for c, n in of.items() if not c.startswith(_REPLIES)}) for of in asked]
    most = max(besides, key=Counter.total)
    report.figure(f"{name}: calls besides the reply", most.total(), dict(most), most=3)
    listings = sum(
        n for of in asked for c, n in of.items() if c.endswith(("users.list", "members"))
    )
    report.figure(f"{name}: listings among them", listings, most=0)
    calls = made.calls_of(made.reconnect)
    report.figure(f"{name}: calls for a reconnect", calls.total(), dict(calls), most=CHANNELS // 20)


def main():
    with Report() as report:
        seconds = {}
        for people in FEW, PEOPLE:
            with company(FakeSlack, people) as made:
                seconds[people] = [made.approve(number) for number in range(APPROVALS)]
                detail = f"p50 {p50(seconds[people]):.2f}"
                report.figure(
                    f"approval p95 with {people:,}, s", p95(seconds[people]), detail, most=1
                )
                if people == PEOPLE:
                    _calls(made, report)
        report.figure("against 50 people", p95(seconds[PEOPLE]) / p95(seconds[FEW]), most=2)
        with company(FakeDiscord, PEOPLE) as made:
            _calls(made, report)
    return report
