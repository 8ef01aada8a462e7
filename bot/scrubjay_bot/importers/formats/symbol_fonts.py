"""Fonts that draw a sign in a letter's place: an "m" in Symbol is the µ of µg."""

import re

UNKNOWN = "\N{REPLACEMENT CHARACTER}"
# Office keeps such a font's codes as they are, or moved into Unicode's private area.
PRIVATE = "[\uf020-\uf0ff]"
CODES = f"[!-~\xa1-\xff]|{PRIVATE}"
_SYMBOL = (
    "!∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾αβχδεφγηιϕκλµνοπθρστυϖωξψζ{|}∼"
    "ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑"
)
_FONTS = {
    name: dict(zip(codes, signs, strict=True))
    for name, codes, signs in [
        ("symbol", map(chr, [*range(0x21, 0x7F), *range(0xA1, 0xE6)]), _SYMBOL),
        ("wingdings", "o¨xýþûül\x9fn§qvØßàáâèJKL«(*", "☐☐☒☒☑✗✓●•■▪❑❖➢←→↑↓➔☺😐☹★☎✉"),
        ("wingdings2", "OPQRST£", "✗✓☒☑☒☒☐"),
        ("wingdings3", "", ""),
        ("webdings", "ar", "✓✗"),
        ("zapfdingbats", "345678ln", "✓✔✕✖✗✘●■"),
        # LibreOffice's stand-in for them all. Each code is seldom used in any font but one.
        ("opensymbol", "-m£®°±³´¹»·o¨ýþûü§", "−µ≤→°±≥×≠≈•☐☐☒☑✗✓▪"),
    ]
}
_NAME = re.compile(r"(?:\w{6}\+)?(\w+?)(?:mt)?(?:[-,].*)?")


def is_one(font: str | None) -> bool:
    return _family(font) in _FONTS


def shown(text: str, font: str | None, codes: str = CODES) -> str:
    """A code that is not known here is marked so, since its letter would be false."""
    if (signs := _FONTS.get(_family(font))) is None:
        return text
    signs = signs | {" ": " "}
    return re.sub(codes, lambda code: signs.get(chr(ord(code[0]) & 0xFF), UNKNOWN), text)


def _family(font: str | None) -> str:
    found = _NAME.fullmatch(re.sub(r"[\s'\"]", "", font or "").lower())
    return found[1] if found else ""
