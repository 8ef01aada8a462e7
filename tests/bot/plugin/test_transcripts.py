import pytest

from scrubjay_bot.plugin.hook import fit
from scrubjay_bot.plugin.intentions import matches
from scrubjay_bot.plugin.transcripts import read_turns
from tests.support.claude import line


def text(words):
    return [{"type": "text", "text": words}]


def test_only_what_the_two_said_is_a_turn():
    lines = [
        '{"type": "summary", "summary": "Earlier"}',
        line("user", "<system-reminder>Injected</system-reminder>\nFix \0it"),
        line("assistant", [{"type": "thinking", "thinking": "Hmm"}], message={"id": "m1"}),
        line("assistant", text("First"), message={"id": "m1"}),
        line("assistant", text("Second"), message={"id": "m1"}),
        line("user", [{"type": "tool_result", "content": "Output"}]),
        line("user", "<bash-stdout>Output</bash-stdout>"),
        *(line("user", "No", **{f: True}) for f in ("isMeta", "isSidechain", "isCompactSummary")),
        line("assistant", text("API Error"), message={"model": "<synthetic>"}),
        line("user", {"shape": "unknown"}),
        "[]",
        line("user", "Cut short")[:-20],
        line("user", text("Thanks"), cwd="/elsewhere", timestamp="0001-01-01T00:00:00+05:00"),
        line("user", "<command-name>/clear</command-name><command-args></command-args>"),
        line("user", "<command-name>/plan</command-name><command-args>a shop</command-args>"),
    ]
    turns = list(read_turns(lines))

    assert [(t.role, t.text, t.line) for t in turns] == [
        ("person", "Fix it", 2),
        ("agent", "First\nSecond", 4),
        ("person", "Thanks", 15),
        ("person", "/plan a shop", 17),
    ]
    assert {turn.project for turn in turns} == {"shop"} and turns[2].at is None


@pytest.mark.parametrize(
    ("glob", "inside", "outside"),
    [
        ("billing/**", "billing/eu/tax.py", "src/billing/tax.py"),
        ("billing/", "src/billing/tax.py", "billing.md"),
        ("*.sql", "db/0001.sql", "db/0001.sqlite"),
        ("src/**/test_*.py", "src/test_a.py", "src/a.py"),
        ("app/[id]/page.tsx", "app/[id]/page.tsx", "app/[slug]/page.tsx"),
        ("docs\\api\\*", "docs/api/a.md", "docs/a.md"),
    ],
)
def test_paths_match_as_in_gitignore(glob, inside, outside):
    assert matches(glob, inside) and not matches(glob, outside)


def test_output_past_the_cap_loses_whole_lines_and_says_so():
    assert (
        fit(f"Keep\n{'🐦' * 60}\nThis", 100) == "Keep\nThis\n(Lines left out for lack of room: 1.)"
    )
