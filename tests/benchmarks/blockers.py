"""How soon a blocker arrives, on `scrubjay up` with its real processes and a local webhook.

`BENCH_MINUTES` shortens the second part, at the same rate of steps.
"""

import math
import os
import random
import subprocess
import tempfile
import time
from pathlib import Path

from scrubjay_bot.actions import chains
from tests.fakes.receivers import Hooks
from tests.support.stack import SCRUBJAY, Stack, eventually

# Enough people that none gets over ten pings a minute, past which a digest waits on purpose.
AGENTS = 200
REPORTS = 200
FILES, PARAGRAPHS = 2000, 10
STEPS_A_MINUTE = 1000
WORDS = """invoice client budget review export deadline contract office travel release backup
meeting supplier report quarter payment design support holiday training the a of for with
before after needs covers follows changes"""


def percentile(values, share):
    return sorted(values)[math.ceil(share * len(values)) - 1]


def _show(label, values):
    figures = (f"p{p} {percentile(values, p / 100):.2f} s" for p in (50, 95, 99))
    print(f"{label}: {', '.join(figures)}, most {max(values):.2f} s (n={len(values):,})")


def _show_load():
    print(f"  load over the last 1 and 5 minutes, on {os.cpu_count()} cores:", end=" ")
    print(*(f"{load:.1f}" for load in os.getloadavg()[:2]), flush=True)


def arrivals(hooks, path):
    return {b["id"]: call.at for call in hooks.taken(path)[::-1] for b in call.json["blockers"]}


def _write_documents(folder):
    chance, words = random.Random(1), WORDS.split()
    folder.mkdir()
    for number in range(FILES):
        parts = (
            f"## Part {part}\n\n{' '.join(chance.choices(words, k=70))}."
            for part in range(PARAGRAPHS)
        )
        (folder / f"note-{number}.md").write_text("\n\n".join(parts))


def report_to_delivery(stack, hooks, tokens, folder):
    def passages():
        query = "select count(*) filter (where embedded_by <> '') as done, count(*) from passages"
        return stack.team.sql(query)[0]

    _write_documents(folder)
    command = [*SCRUBJAY, "import", str(folder), "--scope", "system"]
    importer = subprocess.Popen(command, env=stack.env, stdout=subprocess.DEVNULL)
    try:
        eventually(lambda: time.sleep(1) or passages()[0], 600)
        before, sent, chance, http = passages()[0], {}, random.Random(2), stack.http("-")
        for number in range(REPORTS):
            # Uneven, so that reports do not fall into step with the scheduler.
            time.sleep(chance.uniform(0, 0.5))
            headers = {"Authorization": f"Bearer {tokens[number % AGENTS]}"}
            start = time.time()
            reply = http.post("/v1/blockers", json={"summary": "No access."}, headers=headers)
            sent[reply.raise_for_status().json()["id"]] = start
        eventually(lambda: sent.keys() <= arrivals(hooks, "/owner").keys())
        indexed, stored = passages()
    finally:
        importer.kill()
        importer.wait()
    assert before < indexed < stored, "the import was not being indexed throughout"
    arrived = arrivals(hooks, "/owner")
    delays = [arrived[blocker] - start for blocker, start in sent.items()]
    _show("Report to delivery", delays)
    print(
        f"  meanwhile {indexed - before:,} passages were indexed; {stored - indexed:,} still wait"
    )
    _show_load()
    return percentile(delays, 0.95)


def steps_falling_due(stack, hooks, minutes):
    team, count = stack.team, round(minutes * STEPS_A_MINUTE)
    team.sql("update passages set embed_at = 'infinity' where embedded_by = ''")
    for batch in range(count // AGENTS):
        team.sql(
            "select open_blocker(id, null, jsonb_build_object("
            "'key', %s::text, 'summary', 'Stuck.')) from agents",
            f"bench {batch}",
        )
    pending = "select 1 from deliveries where status = 'pending' limit 1"
    eventually(lambda: time.sleep(1) or not team.sql(pending), 600)
    planned = team.sql(
        """
        update blockers as b set due_at = now() + interval '10 seconds' + share * %s * interval '1m'
        from (select id, percent_rank() over (order by raised_at, agent_id) as share
              from blockers where key like 'bench %%') as spread
        where b.id = spread.id returning b.id, extract(epoch from due_at)::float8
        """,
        float(minutes),
    )
    time.sleep(10 + 60 * minutes)
    eventually(lambda: time.sleep(1) or len(arrivals(hooks, "/backup")) == len(planned), 600)
    arrived = arrivals(hooks, "/backup")
    late = [arrived[blocker] - due for blocker, due in planned]
    _show("Step due to next person's delivery", late)
    print(
        f"  duplicates: {sum(len(c.json['blockers']) for c in hooks.taken('/backup')) - len(late)}"
    )
    _show_load()
    return percentile(late, 0.99)


def main():
    with tempfile.TemporaryDirectory() as work, Hooks() as hooks, Stack(f"{work}/home") as stack:
        team, tokens = stack.start().team, []
        for n in range(AGENTS):
            for name in (f"owner{n}", f"backup{n}"):
                team.add(name, webhook=f"{hooks.url}/{name}")
            tokens.append(team.token(f"job{n}", f"owner{n}"))
            chains.set_chain(team.operator, f"job{n}", [f"owner{n}:1d", f"backup{n}:1d"])
        delay = report_to_delivery(stack, hooks, tokens, Path(work, "documents"))
        late = steps_falling_due(stack, hooks, float(os.environ.get("BENCH_MINUTES", 10)))
    print(f"Targets: p95 {delay:.2f} s against 2 s; p99 {late:.2f} s against 5 s")
    return delay > 2 or late > 5
