"""What the memory's own words tell of a question's: how they are spelt, and which are names."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from difflib import get_close_matches
from itertools import pairwise

from scrubjay_bot.answer import Language
from scrubjay_bot.answering.candidate import Candidate
from scrubjay_bot.text.names import is_of_the_calendar, names, owners
from scrubjay_bot.text.terms import content_words, identifiers
from scrubjay_bot.text.words import WORD, fold

_ADDRESS = re.compile(r"(?<!\S)\S{0,100}\w[@./]\w\S*")
_SHORTEST_TYPO = 5
_LIKENESS = 0.82


def respelt(
    text: str, language: Language, found: Sequence[Candidate], is_known: Callable[[str], bool]
) -> str:
    """With its diacritics, and each unknown word as the nearest that the passages use.

    Capitalised words are left alone: Marta must not become Marty.
    """
    used = Counter(w for c in found if c.language == language for w in WORD.findall(c.text.lower()))
    spelling = {fold(word): word for word, _ in reversed(used.most_common())}

    def mended(match: re.Match[str]) -> str:
        word = match[0]
        if word in spelling:
            return word if word in used else spelling[word]
        if len(word) < _SHORTEST_TYPO or not (word.isalpha() and word.islower()) or is_known(word):
            return word
        near = get_close_matches(word, [w for w in spelling if w[0] == word[0]], 1, _LIKENESS)
        return spelling[near[0]] if near else word

    return WORD.sub(mended, text)


def speakers_in(found: Sequence[Candidate]) -> set[str]:
    return {word for c in found for word in content_words(c.passage.speaker or "")}


def names_in(text: str, found: Sequence[Candidate], is_common: Callable[[str], bool]) -> list[str]:
    """Folded. People type names in lower case, so the passages' capitals count as well."""
    written = _ADDRESS.sub(" ", " . ".join(c.text for c in found))
    lower = Counter(fold(word) for word in WORD.findall(written) if word.islower())
    # Mostly, not always: they type them so in chat too.
    proper = (Counter(map(fold, WORD.findall(written))) - lower - lower).keys()
    speakers = speakers_in(found)
    runs = {
        pair for c in found for name in names(c.words) for pair in pairwise(content_words(name))
    }
    words, given = content_words(text), set(content_words(" ".join(names(text))))
    given |= {word for pair in runs.intersection(pairwise(words)) for word in pair}
    given |= {word for word in map(fold, owners(text)) if not is_common(word)}

    def is_name(word: str) -> bool:
        # A possessive is often typed without its apostrophe.
        forms = {word, word.removesuffix("s")}
        if word in given or (forms & speakers and (word in proper or word not in lower)):
            return True
        plain = forms & (lower.keys() - proper) or is_of_the_calendar(word)
        return bool(forms & proper) and not plain and not any(map(is_common, forms))

    named = (word for word in words if (word.isalpha() or word in given) and is_name(word))
    return list(dict.fromkeys([*named, *identifiers(text)]))
