"""How often a note that says "I am stuck" is missed, and how often another is taken for one."""

from pathlib import Path

from scrubjay_bot.wording.stuck import stuck_sentence


def examples(part):
    """Language, whether it says that its writer is stuck, and the note."""
    lines = (Path(__file__).parent / "stuck_notes" / f"{part}.tsv").read_text("utf-8").splitlines()
    rows = (line.split("\t") for line in lines if not line.startswith("#"))
    return [(lang, label == "stuck", note.replace("\\n", "\n")) for lang, label, note in rows]


def main():
    for part in ("tuning", "held_out"):
        for language in ("en", "pl", "cs"):
            found = {True: [], False: []}
            for _, stuck, note in (e for e in examples(part) if e[0] == language):
                found[stuck].append(stuck_sentence(note) is not None)
            print(
                f"{part:9} {language}: missed {found[True].count(False)} of {len(found[True])}, "
                f"false alarms {found[False].count(True)} of {len(found[False])}"
            )
