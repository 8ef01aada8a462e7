"""10,000 blockers, while each process, Postgres and Redis is killed in turn, twice over."""

import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx

from tests.benchmarks.timing import Report
from tests.fakes.discord import FakeDiscord
from tests.fakes.receivers import Hooks
from tests.fakes.slack import FakeSlack
from tests.support.stack import Stack, eventually

BLOCKERS, AGENTS, ROUNDS = 10_000, 500, 2


def main():
    with (
        tempfile.TemporaryDirectory() as home,
        Hooks() as hooks,
        FakeSlack() as slack,
        FakeDiscord() as discord,
        Stack(home, slack.env | discord.env) as stack,
    ):
        team, http, tokens, accepted = stack.start().team, stack.http("-"), [], set()
        for number in range(AGENTS):
            team.add(name := f"owner{number}", webhook=f"{hooks.url}/{name}")
            tokens.append(team.token(name, name))

        def report(number):
            """As the client's spool does, it keeps a report until it is accepted."""
            body = {"summary": "No access.", "key": str(number), "report_id": str(number)}
            headers = {"Authorization": f"Bearer {tokens[number % AGENTS]}"}
            while True:
                with suppress(httpx.TransportError):
                    reply = http.post("/v1/blockers", json=body, headers=headers)
                    if reply.status_code != 503:
                        return accepted.add(reply.raise_for_status().json()["id"])
                time.sleep(0.5)

        def heard():
            return {b["id"] for call in hooks.taken("/owner") for b in call.json["blockers"]}

        victims, began = list(stack.children()) * ROUNDS, time.monotonic()
        with ThreadPoolExecutor(8) as pool:
            reports = pool.map(report, range(BLOCKERS))
            for place, victim in enumerate(victims, 1):
                while len(accepted) < BLOCKERS * place // (len(victims) + 1):
                    time.sleep(0.1)
                stack.kill(victim)
            list(reports)
        with suppress(AssertionError):
            eventually(lambda: time.sleep(2) or accepted <= heard(), 900)
        [[stored]] = team.sql("select count(*) from blockers where agent_id is not null")
    sends = Counter(call.headers["webhook-id"] for call in hooks.taken("/owner"))
    with Report() as figures:
        print(f"Killed in {time.monotonic() - began:.0f} s: {', '.join(victims)}")
        figures.figure("blockers stored", stored, least=BLOCKERS, most=BLOCKERS)
        figures.figure("blockers that reached nobody", len(accepted - heard()), most=0)
        figures.figure("sends repeated", sends.total() - len(sends), f"of {len(sends):,}")
    return figures
