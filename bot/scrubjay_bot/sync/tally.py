"""What a sync has done so far."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field


@dataclass
class Tally:
    on_item: Callable[[str, str | None], None]
    """Told each item's name, and why if it was skipped."""
    counts: Counter[str] = field(default_factory=Counter)
    reached: bool = False
    """The page or folder itself answered."""

    def count(self, name: str, outcome: str, skipped: str | None = None) -> None:
        self.counts[outcome] += 1
        self.on_item(name, skipped)

    def __str__(self) -> str:
        outcomes = ("added", "changed", "unchanged", "removed", "skipped")
        return ", ".join(f"{self.counts[outcome]} {outcome}" for outcome in outcomes) + "."
