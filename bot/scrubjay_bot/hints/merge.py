"""Makes one statement of two duplicates. When in doubt it repeats itself, and loses nothing."""

from scrubjay_bot.hints.assertions import Assertion, parse, split
from scrubjay_bot.hints.verdict import judge
from scrubjay_bot.hints.vocabulary import CONDITION, CONTRAST, LIMITING
from scrubjay_bot.text.words import WORD

# Comparing every sentence with every other is quadratic. Beyond this, only exact repeats go.
_MOST_SENTENCES = 100

_Sentence = tuple[str, Assertion]


def merged(first: str, second: str) -> str:
    """The sentences of both, without any that another says in full."""
    firsts, seconds = split(first), split(second)
    if len(firsts) + len(seconds) <= _MOST_SENTENCES:
        result = _without_repeats(firsts, seconds)
    else:
        known = set(firsts)
        result = firsts + [sentence for sentence in seconds if sentence not in known]
    # Where one statement says it all, its layout stays too.
    if result in (firsts, seconds):
        return (first if result == firsts else second).strip()
    text = ""
    for sentence in result:
        text += (" " if text.endswith((".", "!", "?")) else "\n") + sentence
    return text.strip()


def _without_repeats(firsts: list[str], seconds: list[str]) -> list[str]:
    kept = [(sentence, parse(sentence)) for sentence in firsts]
    for new in ((sentence, parse(sentence)) for sentence in seconds):
        if not any(_covers(old, new) for old in kept):
            at = next((at for at, old in enumerate(kept) if _covers(new, old)), len(kept))
            kept[at : at + 1] = [new]
    return [sentence for sentence, _ in kept]


def _covers(whole: _Sentence, part: _Sentence) -> bool:
    (text, claim), (part_text, part_claim) = whole, part
    return text == part_text or (
        part_claim.words.keys() <= claim.words.keys()
        and _quantities(part_claim) <= _quantities(claim)
        and _same_order(claim, part_claim)
        and _limits(part_text) <= _limits(text)
        and all(clause in text for clause in _conditions(part_text))
        and judge(claim, part_claim, lambda _a, _b: False) == "duplicate"
    )


def _same_order(whole: Assertion, part: Assertion) -> bool:
    """Word order is free, except where it pairs several values or says what comes first."""
    if "order" not in part.values and all(len(found) < 2 for found in part.values.values()):
        return True
    shared = [key for key in whole.words if key in part.words]
    return shared == list(part.words) and whole.values == part.values


def _conditions(sentence: str) -> list[str]:
    found = (CONDITION.search(sentence), CONTRAST.search(sentence))
    return [sentence[match.start() :].rstrip(".!") for match in found if match]


def _limits(sentence: str) -> frozenset[str]:
    return LIMITING.intersection(WORD.findall(sentence.lower()))


def _quantities(claim: Assertion) -> set[tuple[str, str]]:
    return claim.labels | {(kind, v) for kind, values in claim.values.items() for v in values}
