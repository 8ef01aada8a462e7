"""How stored text shows what plain letters cannot: a tick, a strike and a raised figure."""

import re

from scrubjay_bot.importers.formats import symbol_fonts

BOXES = {"☐": "[ ]", "☑": "[x]", "☒": "[x]", "🗹": "[x]", "🗷": "[x]"}
_BOX = re.compile(f"([{''.join(BOXES)}])\ufe0f? *")
_NOT_A_POWER = re.compile(r"\W*|st|nd|rd|th|TM|\[.*\]")
_ROMAN = ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")


def box(ticked: object) -> str:
    return "☒" if ticked else "☐"


def struck(text: str) -> str:
    # Three tildes would open a block of code.
    text = text.replace("~", r"\~")
    return re.sub(r"\S(?:.*\S)?", r"~~\g<0>~~", text)


def raised(text: str) -> str:
    if _NOT_A_POWER.fullmatch(figure := text.strip()):
        return text
    simple = re.fullmatch(r"[-−+]?\w+(?:[.,]\d+)*", figure)
    return text.replace(figure, f"^{figure}" if simple else f"^({figure})")


def finished(text: str) -> str:
    """Joins strikes that a change of font had split, and spells out the boxes."""
    # A private code is left where the file did not name its font.
    text = symbol_fonts.shown(text, "OpenSymbol", symbol_fonts.PRIVATE)
    text = re.sub(r"(?<=[^\s\\])~~( *)~~(?=\S)", r"\1", text)
    text = text.replace("\N{NO-BREAK SPACE}", " ").replace("\N{SOFT HYPHEN}", "")
    return _BOX.sub(
        lambda found: f"{BOXES[found[1]]} ", re.sub(f"(?<=\\w)(?={_BOX.pattern})", " ", text)
    )


def counted(number: int, style: str) -> str:
    """A list item's label, by a style such as `lower_roman`."""
    label = str(number)
    if "alpha" in style and 0 < number < 1000:
        label = chr(ord("a") + (number - 1) % 26) * ((number + 25) // 26)
    elif "roman" in style and 0 < number < 100:
        tens, ones = divmod(number, 10)
        label = _ROMAN[tens].translate(str.maketrans("ivx", "xlc")) + _ROMAN[ones]
    return "-" if style == "bullet" else f"{label.upper() if 'upper' in style else label}."
