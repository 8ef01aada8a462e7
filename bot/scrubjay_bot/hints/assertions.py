"""Takes a sentence apart into what it is about, the values it gives and whether it denies them."""

import re
from dataclasses import dataclass, field

from scrubjay_bot.answer import Language
from scrubjay_bot.hints import quantities
from scrubjay_bot.hints import vocabulary as known
from scrubjay_bot.text.function_words import ENGLISH
from scrubjay_bot.text.language import detect
from scrubjay_bot.text.sentences import sentences
from scrubjay_bot.text.terms import content_words, stem, terms
from scrubjay_bot.text.words import fold

_TOKEN = re.compile(
    r"(?P<address>https?://\S*[\w/]|(?<![\w.+-])[\w.+-]++@(?:[\w.-]*\w)?|[#@]\w[\w-]*+)"
    r"|(?P<number>\d{4}-\d\d-\d\d|\d{1,3}(?: \d{3}){1,4}\b"
    r"|(?:(?<!\S)-)?\d++(?:[.,:]\d++)*+)(?:st|nd|rd|th)?"
    r"(?=(?:k|h|am|pm|zł|kč)?\b)"
    r"|(?i:[a-z]{1,10}-\d++)|[^\W_]++(?:\+\+|#)?|[€$£%]"
)
_LIST_MARK = re.compile(r"^(?:[-*•]|\d{1,2}[.)]) +")
# "Must not" denies a permission, where "need not" denies a duty.
_FORBIDDING = re.compile(r"\b(?:can['’]t|cannot|mustn['’]t|must (?:not|never))\b", re.IGNORECASE)
_SHORT_NOT = re.compile(r"n['’]t\b", re.IGNORECASE)
_POSSESSIVE = re.compile(r"['’](?:s|re|ve|ll|d|m)\b")
_CZECH_DENIAL = re.compile(r"ne(?!j|děl)(\w*(?:me|te|uje|[íá]|ou|l[aoiy]?))")


@dataclass(frozen=True)
class Word:
    text: str
    is_name: bool
    in_subject: bool
    is_value: bool
    """It stands where a choice is named: a tool after "use", a place after "in", an owner."""


@dataclass
class Assertion:
    words: dict[str, Word] = field(default_factory=dict)
    """By stem, in order."""
    values: dict[str, list[str]] = field(default_factory=dict)
    """By kind."""
    labels: set[quantities.Quantity] = field(default_factory=set)
    """Values that say which thing is meant, as in "the budget for 2026"."""
    denied: bool = False
    """By a negation."""
    reversed: bool = False
    """By an opposite, such as "forbidden" for "allowed"."""
    condition: frozenset[str] = frozenset()
    ruled_out: frozenset[str] = frozenset()
    """The stems after a contrast: "pnpm, not npm"."""


def split(text: str) -> list[str]:
    """The sentences of every line, as written."""
    found = (line[a:b] for line in text.splitlines() for a, b in sentences(line, 0, len(line)))
    return [sentence.strip() for sentence in found if sentence.strip()]


def parse(sentence: str) -> Assertion:
    language = detect(sentence)
    main, condition = _cut(_LIST_MARK.sub("", sentence), known.CONDITION, language)
    main, ruled_out = _cut(main, known.CONTRAST, language)
    claim = Assertion(condition=condition, ruled_out=ruled_out)
    written = _tokens(main)
    folded = [fold(word) for word in written]
    verb = next((at for at, word in enumerate(folded) if at and _is_verb(word)), 0)
    chosen = _chosen(written, folded) | _owners(written, folded)
    at = 0
    while at < len(written):
        # In lower case, "may" is not the month.
        found, length = ([], 0) if written[at] == "may" else quantities.read(folded, at)
        for kind, value in found:
            # "Sprint 12 ends", but not "use 4 spaces".
            numbers_it = at == 1 and kind == "number" and bool(claim.words) and not verb
            if numbers_it or (at < verb and folded[at - 1] not in known.BEFORE_A_VALUE):
                claim.labels.add((kind, value))
            else:
                claim.values.setdefault(kind, []).append(value)
        is_name = at in chosen or _looks_like_name(written[at], first=not at)
        if not found and (key := _key(written[at], language, claim, is_name=is_name)):
            word = Word(written[at], is_name, at < max(verb, 1), at in chosen)
            claim.words.setdefault(key, word)
        at += length or 1
    return claim


def _cut(sentence: str, opening: re.Pattern[str], language: Language) -> tuple[str, frozenset[str]]:
    """Sets a closing clause aside, unless the sentence says next to nothing without it."""
    found = opening.search(sentence)
    if not found or len(content_words(sentence[: found.start()])) < 2:
        return sentence, frozenset()
    return sentence[: found.start()], frozenset(terms(sentence[found.end() :], language))


def _tokens(text: str) -> list[str]:
    text = text.replace("in charge of", "responsible for")
    text = _POSSESSIVE.sub("", _SHORT_NOT.sub(" not", _FORBIDDING.sub("can not", text)))
    if detect(text) == "cs":
        text = " ".join(_spelled_out(word) for word in text.split())
    return [token["number"] or token[0] for token in _TOKEN.finditer(text)]


def _spelled_out(word: str) -> str:
    """Czech joins its "not" to the verb."""
    denial = _CZECH_DENIAL.fullmatch(word.lower().rstrip(".,!"))
    return f"ne {denial[1]}" if denial and fold(denial[0]) not in known.NEGATIONS else word


def _key(written: str, language: Language, claim: Assertion, *, is_name: bool) -> str | None:
    """What the word is compared by, if anything. Notes in the claim a word that turns it round."""
    word = fold(written)
    if word in known.NEGATIONS:
        claim.denied = True
        return None
    for index, (positive, negative) in enumerate(known.OPPOSITES):
        if opposite := negative.fullmatch(word):
            claim.reversed = not claim.reversed
        if opposite or positive.fullmatch(word):
            return f"={index}"
    if is_name and word != "i":
        return stem(written, language)
    if word in known.LIGHT_VERBS or word in known.FILLERS or known.USING.fullmatch(word):
        return None
    return stem(known.SYNONYMS.get(word, written), language) if content_words(word) else None


def _is_verb(word: str) -> bool:
    modal = any(positive.fullmatch(word) for positive, _ in known.OPPOSITES[:2])
    return modal or word in known.LIGHT_VERBS - {"to"} or bool(known.USING.fullmatch(word))


def _looks_like_name(word: str, *, first: bool) -> bool:
    return not word.isalpha() or any(map(str.isupper, word[1:] if first else word))


def _names(written: list[str], start: int) -> range:
    """The run of names that starts here, if any."""
    end = start
    while end < min(len(written), start + 4) and _looks_like_name(written[end], first=False):
        end += 1
    return range(start, end)


def _chosen(written: list[str], folded: list[str]) -> set[int]:
    """The positions of what is used, and of a name that ends the sentence as its answer."""
    chosen: set[int] = set()
    for at, word in enumerate(folded[:-1]):
        names = _names(written, at + 1)
        if known.USING.fullmatch(word) and content_words(folded[at + 1]):
            chosen.update(names or [at + 1])
        elif word in known.BEFORE_A_VALUE and names.stop == len(written):
            chosen.update(names)
    return chosen


def _owners(written: list[str], folded: list[str]) -> set[int]:
    """The positions of whoever owns, leads or answers for the thing."""
    roles = {at for at, word in enumerate(folded) if known.OWNING.fullmatch(word)}
    if not roles and "approved by" not in " ".join(folded):
        return set()
    for at, word in enumerate(folded):
        names = _names(written, at + 1)
        if names and (word == "by" or word in known.BEING):
            return set(names)
    opening = _names(written, 0) if folded[0] not in ENGLISH else range(0)
    follower = folded[opening.stop : opening.stop + 1]
    if opening and (opening.stop in roles or known.BEING.intersection(follower)):
        return set(opening)
    closing = _names(written, max(roles, default=0) + 1)
    return set(closing) if closing.stop == len(written) else set()
