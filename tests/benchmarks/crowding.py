"""How soon a blocker arrives during a 50 MB upload, while ten receivers drip their headers."""

import io
import itertools
import random
import tempfile
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor

from tests.benchmarks.blockers import WORDS, arrivals
from tests.benchmarks.timing import Report, p50, p95
from tests.fakes.receivers import Drip, Hooks
from tests.support.stack import Stack, eventually

AGENTS, DRIPPERS, DOCUMENTS, SIZE = 200, 10, 5, 9_980_000


def _archive():
    """All text, and not compressed. One document may hold only 10 MB."""
    chance, words, made = random.Random(1), WORDS.split(), io.BytesIO()
    with zipfile.ZipFile(made, "w") as archive:
        for number in range(DOCUMENTS):
            parts = (
                f"## Part {n}\n\n{' '.join(chance.choices(words, k=70))}."
                for n in range(SIZE // 300)
            )
            archive.writestr(f"{number}.md", "\n\n".join(parts).encode()[:SIZE])
    return made.getvalue()


def main():
    with (
        tempfile.TemporaryDirectory() as home,
        Hooks() as hooks,
        Drip(pause=5) as drip,
        Stack(home) as stack,
        ThreadPoolExecutor(1) as pool,
    ):
        team, http, chance = stack.start().team, stack.http("-"), random.Random(2)

        def agent(name, url):
            team.add(name, webhook=f"{url}/{name}")
            return team.token(name, name)

        def report(token, key):
            body, headers = (
                {"summary": "No access.", "key": key},
                {"Authorization": f"Bearer {token}"},
            )
            return http.post("/v1/blockers", json=body, headers=headers)

        sound = [agent(f"owner{number}", hooks.url) for number in range(AGENTS)]
        slow = [agent(f"slow{number}", drip.url) for number in range(DRIPPERS)]
        uploader, began = stack.http(sound[0]), time.monotonic()
        upload = pool.submit(uploader.put, "/v1/files/big.zip", content=_archive(), timeout=3600)
        sent, refused = {}, 0
        for number in itertools.takewhile(lambda _: not upload.done(), itertools.count()):
            if number % 40 == 0:
                refused += sum(not report(token, f"slow {number}").is_success for token in slow)
            time.sleep(chance.uniform(0, 0.5))
            start = time.time()
            if (reply := report(sound[number % AGENTS], str(number))).is_success:
                sent[reply.json()["id"]] = start
            refused += not reply.is_success
        outcome = upload.result().raise_for_status().text[:150]
        print(f"The upload took {time.monotonic() - began:.0f} s: {outcome}")
        eventually(lambda: sent.keys() <= arrivals(hooks, "/owner").keys())
        arrived = arrivals(hooks, "/owner")
    delays = [arrived[blocker] - start for blocker, start in sent.items()]
    with Report() as figures:
        detail = f"p50 {p50(delays):.2f}, most {max(delays):.2f}, n={len(delays):,}"
        figures.figure("report to delivery p95, s", p95(delays), detail, most=2)
        figures.figure("reports refused", refused, f"{drip.accepted} sends dripped", most=0)
    return figures
