"""What a sync has done so far."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field


@dataclass
class Tally:
    on_item: Callable[[str, str | None], None] = lambda name, skipped: None
    """Told each item's name, and why if it was skipped."""
    counts: Counter[str] = field(default_factory=Counter)
    reached: bool = False
    """The page or folder itself answered."""
    left_out: Counter[str] = field(default_factory=Counter)
    """What the files that were read held and did not give, by kind."""
    notes: set[str] = field(default_factory=set)

    def count(self, name: str, outcome: str, skipped: str | None = None) -> None:
        self.counts[outcome] += 1
        self.on_item(name, skipped)

    def remarks(self) -> list[str]:
        counts = [f"Left out {what}: {count}." for what, count in self.left_out.items()]
        return [*counts, *sorted(self.notes)]

    def __str__(self) -> str:
        outcomes = ("added", "changed", "unchanged", "removed", "skipped")
        return ", ".join(f"{self.counts[outcome]} {outcome}" for outcome in outcomes) + "."
