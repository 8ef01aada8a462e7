"""Greetings and thanks around a question."""

import re
from typing import Literal

from scrubjay_bot.text.terms import content_words
from scrubjay_bot.text.words import WORD, fold

SmallTalk = Literal["greeting", "thanks"]

_ADDRESSED = (
    r"(?: (?:all|everyone|everybody|team|there|folks|guys|bot|scrubjay"
    r"|wszystkim|wszyscy|vsichni|vsem|lidi|tyme))*"
)
_GREETING = re.compile(
    r"(?:hi+|hello+|hey+|hiya|howdy|yo|good (?:morning|afternoon|evening)|morning$|how are you$"
    r"|czesc|hej|hejka|siema|witam|witaj|dzien dobry|dobry wieczor"
    rf"|ahoj|cau|nazdar|zdravim|dobry den|dobre rano|dobry vecer){_ADDRESSED}\b"
)
_THANKS = re.compile(
    r"(?:(?:ok|okay|great|super|cool|perfect|many|wielkie|moc) )?"
    r"(?:thanks|thank you|thx|cheers|dzieki|dziekuje|diky|dik|dekuji|dekuju)"
    rf"(?: (?:a lot|so much|very much|in advance|bardzo|wielkie|moc|predem))?{_ADDRESSED}\b"
    r"(?: (?:that|this|it) (?:helps|helped|works|worked)$| (?:super|great|perfect)$)?"
)
_PREAMBLE = re.compile(
    r"(?:quick question|(?:does )?any(?:one|body) know|do you know"
    r"|(?:can|could) (?:you|someone|somebody|anyone) (?:please )?(?:tell|remind) me"
    r"|please|sorry|btw|mam pytanie|czy ktos wie|prosze|mam dotaz|nevite nekdo|prosim)\b"
)
_EMOJI = re.compile(r"(?<![\w:])(?::[a-z+-][\w+-]{0,40}:){1,9}(?![\w:])")
_LONGEST_PHRASE = 7


def without_emoji(text: str) -> str:
    """Less those that chat platforms send by name, as in `:pray:`."""
    return _EMOJI.sub("", text).strip()


def strip_courtesies(text: str) -> tuple[str, SmallTalk | None]:
    """The question without them; or, if they are all there is, which kind they were."""
    text = without_emoji(text)
    words = list(WORD.finditer(text))
    folded = [fold(word[0]) for word in words]
    first, last = 0, len(words)
    kind: SmallTalk = "greeting"
    while first < last:
        ahead = " ".join(folded[first : first + _LONGEST_PHRASE])
        found = _THANKS.match(ahead) or _GREETING.match(ahead) or _PREAMBLE.match(ahead)
        if not found:
            break
        after = first + len(found[0].split())
        if after < last and _runs_on(text, words[after - 1], words[after]):
            break
        if after < last and _starts_question(text, words[after - 1], words[after]):
            after -= 1
        first, kind = after, "thanks" if found.re is _THANKS else kind
    if words and first >= last:
        return "", kind
    for index in range(max(first + 1, last - _LONGEST_PHRASE), last):
        set_apart = text[words[index - 1].end() : words[index].start()].strip()
        if set_apart and _THANKS.fullmatch(" ".join(folded[index:])):
            text = text[: words[index].start()]
            break
    return text[words[first].start() if first else 0 :].strip(" \n,"), None


def _runs_on(text: str, word: re.Match[str], following: re.Match[str]) -> bool:
    """As in "hi-fi" and "HI-204"."""
    return text[word.end() : following.start()] == "-"


def _starts_question(text: str, word: re.Match[str], following: re.Match[str]) -> bool:
    """As "team" does in "hi team lunch is when?"."""
    unbroken = text[word.end() : following.start()].isspace()
    return word[0].lower() == "team" and unbroken and bool(content_words(following[0]))
