"""Whether a claim that a model wrote may be shown."""

import re
import unicodedata
from collections.abc import Iterator

from scrubjay_bot.answer import Language
from scrubjay_bot.text.language import detect
from scrubjay_bot.text.terms import terms
from scrubjay_bot.text.words import WORD, fold

_DIGITS = re.compile(r"(?P<grouped>[1-9]\d{0,2}(?:[, ]\d{3})+(?:\.\d+)?(?!\d))|\d+(?:[.,]\d+)*")
# Without "one", which is more often a pronoun. Polish and Czech are in their basic forms.
_NAMES = """2 two twice dwa dwie dwoch dva dve dvou|3 three trzy trzech tri|4 four cztery ctyri
|5 five piec pieciu peti|6 six szesc sest|7 seven siedem sedm|8 eight osiem osm
|9 nine dziewiec devet|10 ten dziesiec deset|11 eleven jedenascie jedenact
|12 twelve dozen dwanascie dvanact|13 thirteen|14 fourteen czternascie ctrnact
|15 fifteen pietnascie patnact|16 sixteen|17 seventeen|18 eighteen|19 nineteen
|20 twenty dwadziescia dvacet|30 thirty trzydziesci tricet|40 forty czterdziesci ctyricet
|50 fifty piecdziesiat padesat|60 sixty szescdziesiat sedesat|70 seventy|80 eighty|90 ninety
|100 hundred sto|1000 thousand tysiac tysiecy tisic|1000000 million milion|1000000000 billion"""
_VALUES = {name: value for value, *names in map(str.split, _NAMES.split("|")) for name in names}

_LONGEST_CLAIM = 400
_FEWEST_QUOTED_WORDS = 3
_TYPOGRAPHY = str.maketrans("‘’“”„–—", '\'\'"""--')
_OWN_MARK = re.compile(r" ?\[\d+(?:, ?\d+)*\]")
# Chat platforms make a link even of a bare domain.
_POINTER = re.compile(r"://|@|#[^\W\d]|<[!#]|\]\(|\w[.。][^\W\d]{2}|\d\.\d+\.\d+\.\d|mailto:|tel:")
_STANDINGS = (
    # As a claim would state it, and as a passage may. "Ann approves orders" states none.
    (re.compile("approved|zatwierdzon|schvalen"), re.compile("approv|zatwierdz|schval")),
    (re.compile("verified|weryfikowan|overen"), re.compile("verif|weryfik|overen")),
)


class Dropped(Exception):
    """The text names the failed check, and holds nothing of the claim."""


def checked(text: str, quote: str, passage: str, around: str, language: Language | None) -> str:
    """The claim as it may be shown. `around` is the question, and what the passage stands under."""
    text, passage = _OWN_MARK.sub("", _tidy(text)).strip(), _tidy(passage)
    if not any(map(str.isalnum, text)) or len(text) > _LONGEST_CLAIM:
        raise Dropped("empty or too long")
    start, end = _locate(_tidy(quote), passage)
    written_in = detect(passage)

    # Read from the passage, where "200" is seen to be the tail of "1,200".
    quoted = numbers(passage, english=written_in == "en")
    allowed = {value for first, last, value in quoted if first < end and last > start}
    if any(value not in allowed for *_, value in numbers(text, english=language == "en")):
        raise Dropped("a number that is not in its quote")
    if _pointers(text) - _pointers(passage):
        raise Dropped("a link or mention of its own")
    if any(said.search(fold(text)) and not root.search(fold(passage)) for said, root in _STANDINGS):
        raise Dropped("a standing of its own")
    if written_in == language:
        own = set(terms(text, language))
        if 2 * len(own - {*terms(passage, language), *terms(around, language)}) > len(own):
            raise Dropped("little in common with its passage")
    return text


def _tidy(text: str) -> str:
    """One line, without the invisible characters that could split a link or reorder words."""
    spaced = " ".join(unicodedata.normalize("NFC", text).split())
    return "".join(c for c in spaced if not unicodedata.category(c).startswith("C"))


def _locate(quote: str, passage: str) -> tuple[int, int]:
    quote, passage = (text.translate(_TYPOGRAPHY) for text in (quote, passage))
    quote = quote.strip(' ".')
    if len(quote.split()) < min(_FEWEST_QUOTED_WORDS, len(passage.split())):
        raise Dropped("no quote")
    if found := re.search(rf"(?<!\w){re.escape(quote)}(?!\w)", passage, re.IGNORECASE):
        return found.span()
    raise Dropped("a quote that is not in its passage")


def _pointers(text: str) -> set[str]:
    words = unicodedata.normalize("NFKC", text).split()
    return {word.strip(".,;:!?()\"'") for word in words if _POINTER.search(word)}


def numbers(text: str, *, english: bool) -> Iterator[tuple[int, int, str]]:
    """The start, end and value of each, written so that 1,200 equals 1200 and "five" equals 5."""
    for found in _DIGITS.finditer(text):
        value = re.sub("[, ]", "", found[0]) if found["grouped"] else found[0].replace(",", ".")
        yield found.start(), found.end(), re.sub(r"^0(?=\d)|\.00$", "", value)
    for found in WORD.finditer(text):
        word = fold(found[0])
        # In Polish and Czech, "ten" means "this".
        if word in _VALUES and (english or word != "ten"):
            yield found.start(), found.end(), _VALUES[word]
