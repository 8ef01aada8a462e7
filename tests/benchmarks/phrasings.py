"""How often a request in plain words is understood, and how often a question is taken for one."""

import statistics
import time
from collections import Counter
from pathlib import Path

from scrubjay_bot.chat.gateway import Mention
from scrubjay_bot.chat.phrasebook import Phrasebook
from scrubjay_bot.models import Models
from scrubjay_bot.settings import Settings

HELD_OUT = Path(__file__).parents[1] / "bot" / "chat" / "phrasings" / "held_out.tsv"
MENTIONS = [Mention("#general", "C1")]
# The set does not tell a day's leave from a longer one.
SAME = {"day_off": "away"}


def main():
    phrasebook, tally, seconds = Phrasebook(Models(Settings(_env_file=None))), Counter(), []
    for line in HELD_OUT.read_text(encoding="utf-8").splitlines():
        meant, text = line.split("\t")
        began = time.perf_counter()
        request = phrasebook.understand(text, MENTIONS)
        seconds.append(time.perf_counter() - began)
        taken = SAME.get(request.intent, request.intent) if request else "-"
        how = "rightly" if taken == meant else "for a question" if taken == "-" else "for another"
        tally[f"{'questions' if meant == '-' else 'requests'} taken {how}"] += 1
    print(dict(sorted(tally.items())), f"median {statistics.median(seconds):.2f} s")
