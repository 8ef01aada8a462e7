"""How often a note that says "I am stuck" is caught, how often another is taken for one, and how
long that takes."""

import random
import statistics
import time
from pathlib import Path

from scrubjay_bot.models import Models
from scrubjay_bot.settings import Settings
from scrubjay_bot.text.sentences import sentences
from scrubjay_bot.wording.stuck import stuck_sentences

HERE = Path(__file__).parent
CAUGHT, FLAGGED = 0.85, 0.05


def examples(part):
    """Language, whether it says that its writer is stuck, and the note."""
    lines = (HERE / "stuck_notes" / f"{part}.tsv").read_text("utf-8").splitlines()
    rows = (line.split("\t") for line in lines if not line.startswith("#"))
    return [(lang, label == "stuck", note.replace("\\n", "\n")) for lang, label, note in rows]


def ordinary(name):
    """200 sentences from the documents of a question set, in which no agent is stuck."""
    pages = sorted((HERE / "sets" / name / "docs").rglob("*.md"))
    lines = [line for page in pages for line in page.read_text("utf-8").splitlines()]
    prose = [line.lstrip("- ") for line in lines if line.endswith(".")]
    said = [line[a:b] for line in prose for a, b in sentences(line, 0, len(line))]
    return [("all", False, sentence) for sentence in random.Random(0).sample(said, 200)]


def timed(notes, models):
    """Whether any is flagged, and the seconds of processor time."""
    began = time.process_time()
    return any(stuck_sentences(notes, models)), time.process_time() - began


def measure(title, notes, models):
    """Prints the counts, and returns whether they meet the targets."""
    results = [(language, stuck, *timed([note], models)) for language, stuck, note in notes]
    for language in dict.fromkeys([*(result[0] for result in results), "all"]):
        own = [result for result in results if language in (result[0], "all")]
        yes, no = ([r[2] for r in own if r[1] == stuck] for stuck in (True, False))
        seconds = [result[3] for result in own]
        print(
            f"{title}, {language}: caught {sum(yes)} of {len(yes)}, "
            f"flagged {sum(no)} of {len(no)}; median {statistics.median(seconds):.2f} s, "
            f"most {max(seconds):.2f} s"
        )
    return sum(yes) >= CAUGHT * len(yes) and sum(no) <= FLAGGED * len(no)


def main():
    models = Models(Settings(_env_file=None))
    models.load()
    met = measure("held out", examples("held_out"), models)
    measure("first trial", examples("first_trial"), models)
    measure("held out, with no model", examples("held_out"), None)
    measure("long, held out", examples("long_held_out"), models)
    measure("ordinary", ordinary("clinic"), models)
    troubles = [note for _, _, note in examples("tuning")]
    turns = [" ".join(random.Random(seed).sample(troubles, 400))[:20_000] for seed in range(50)]
    print(f"50 turns of 20,000 characters: {timed(turns, models)[1]:.2f} s")
    return not met
