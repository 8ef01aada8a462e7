"""Words, as they are compared."""

import re
import unicodedata

WORD = re.compile(r"[^\W_]+")
_MARKS = re.compile("[\u0300-\u036f]")


def fold(text: str) -> str:
    """Lower case, without diacritics."""
    return _MARKS.sub("", unicodedata.normalize("NFKD", text.casefold())).replace("ł", "l")
