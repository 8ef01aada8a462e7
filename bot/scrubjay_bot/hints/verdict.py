"""Decides how two claims relate, from the words and values that they do not share."""

from collections.abc import Callable
from typing import Literal

from scrubjay_bot.hints.assertions import Assertion, Word
from scrubjay_bot.hints.vocabulary import NEGATING_PREFIXES
from scrubjay_bot.text.words import fold

Relation = Literal["duplicate", "contradiction"]
Alike = Callable[[str, str], bool]
"""Whether two words mean the same."""


MOST_REWORDED = 5
"""With more words apart, two sentences share a topic and seldom a claim."""


def unshared(claim: Assertion, other: Assertion) -> list[Word]:
    return [word for key, word in claim.words.items() if key not in other.words and key[0] != "="]


def judge(
    first: Assertion, second: Assertion, alike: Alike, *, close: bool = False
) -> Relation | None:
    """`close` says that, as wholes, the two sentences mean nearly the same to the embedder."""
    if first.labels and second.labels and first.labels != second.labels:
        return None
    if (_axes(first) - _axes(second) and _axes(second) - _axes(first)) or _swapped(first, second):
        return None
    left, right = unshared(first, second), unshared(second, first)
    prefixed = _pair_off(left, right, _is_negation)
    renamed = any(word.is_value for word in left) and any(word.is_value for word in right)
    changed = _changed(first, second)
    if changed is None:
        return None
    differs = changed or renamed
    synonyms = _pair_off(left, right, lambda a, b: _is_same(a, b, alike))
    shared = len(first.words.keys() & second.words.keys()) + prefixed + synonyms
    if renamed:
        shared = shared or _are_rivals(first, second, alike)
        left, right = ([word for word in side if not word.is_value] for side in (left, right))
    if not shared or not _is_rewording(left, right, shared, close=close):
        return None
    turned = (first.denied + first.reversed + second.denied + second.reversed + prefixed) % 2
    if not (differs or turned):
        return "duplicate"
    # "Not on Friday" fits both "on Monday" and "not on Monday".
    if differs and (turned or (first.denied and second.denied)):
        return None
    separate_cases = first.condition and second.condition and first.condition != second.condition
    return None if separate_cases else "contradiction"


def _pair_off(left: list[Word], right: list[Word], fits: Callable[[Word, Word], bool]) -> int:
    """Removes the words that have a partner on the other side, and counts the pairs."""
    pairs = 0
    for word in list(left):
        if partner := next((other for other in right if fits(word, other)), None):
            left.remove(word)
            right.remove(partner)
            pairs += 1
    return pairs


def _is_negation(a: Word, b: Word) -> bool:
    short, long = sorted((fold(a.text), fold(b.text)), key=len)
    return len(short) > 3 and long.endswith(short) and long[: -len(short)] in NEGATING_PREFIXES


def _is_same(a: Word, b: Word, alike: Alike) -> bool:
    # To an embedder, all first names are much the same, and so are "frontend" and "backend".
    if a.is_name or b.is_name or (a.in_subject and b.in_subject):
        return False
    return alike(a.text.lower(), b.text.lower())


def _are_rivals(first: Assertion, second: Assertion, alike: Alike) -> bool:
    """With no purpose stated, "we use pnpm" rules out npm but not Postgres."""
    if first.ruled_out & second.words.keys() or second.ruled_out & first.words.keys():
        return True
    left, right = unshared(first, second), unshared(second, first)
    return alike(left[0].text.lower(), right[0].text.lower())


def _is_rewording(left: list[Word], right: list[Word], shared: int, *, close: bool) -> bool:
    """Whether the words left over are another way of putting it, and not another subject."""
    extra = left + right
    if len(extra) > MOST_REWORDED or any(word.is_name for word in extra):
        return False
    in_subject = [any(word.in_subject for word in side) for side in (left, right)]
    if left and right:
        # One word for another barely moves a sentence's vector, whatever it does to the meaning.
        return close and len(extra) > 2 and not all(in_subject)
    return not any(in_subject) and (2 * len(extra) <= shared or (close and len(extra) <= shared))


def _changed(first: Assertion, second: Assertion) -> bool | None:
    """Whether a value differs. None if each gives another detail: "at 9:30", "for 15 minutes"."""
    values, others = _values(first, second), _values(second, first)
    if any(_differ(values[kind], others[kind]) for kind in values.keys() & others.keys()):
        return True
    return None if values.keys() - others.keys() and others.keys() - values.keys() else False


def _values(claim: Assertion, other: Assertion) -> dict[str, list[str]]:
    """A label counts as a value where the other claim has none to set against it."""
    values = {kind: list(found) for kind, found in claim.values.items()}
    for kind, value in () if other.labels else claim.labels:
        values.setdefault(kind, []).append(value)
    return values


def _differ(values: list[str], others: list[str]) -> bool:
    return bool(set(values) - set(others) and set(others) - set(values))


def _axes(claim: Assertion) -> set[str]:
    return {key for key in claim.words if key[0] == "="}


def _swapped(first: Assertion, second: Assertion) -> bool:
    """Who reports to whom is told by the order of the words alone."""
    order, other = list(first.words), list(second.words)
    if len(order) < 3 or order[::-1] != other:
        return False
    return first.words[order[-1]].is_value and second.words[other[-1]].is_value
