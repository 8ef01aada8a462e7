import pytest

from scrubjay_bot.text.hidden_characters import hidden_character


def tags(text):
    return "".join(chr(0xE0000 + ord(letter)) for letter in text)


def flag(region):
    return f"🏴{tags(region)}\U000e007f"


ORDINARY = {
    "spacing": "Zażółć\tgęślą\r\njaźń,\xa0příliš",
    "family": "👨\u200d👩\u200d👧\u200d👦",
    "skin tones": "👩🏽\u200d❤\ufe0f\u200d💋\u200d👨🏿",
    "rainbow flag": "🏳\ufe0f\u200d🌈",
    "shaking head": "🙂\u200d↔\ufe0f",
    "keycaps": "1\ufe0f\u20e3 #\ufe0f\u20e3",
    "tag flags": flag("gbeng") + flag("gbsct") + flag("gbwls"),
    "Persian": "می\u200cخواهم PDF\u200cها",
    "Hindi": "क्\u200dष क्\u200cष",
    "Sinhala": "ශ්\u200dරී",
    "Hebrew": "שָׁלוֹם C++\u200e עולם\u200f",
    "Arabic": "مَرْحَبًا \u061c12",
    "Japanese": "葛\U000e0100城",
    "Thai": "สวัสดี\u200bครับ",
    "Mongolian": "ᠭ\u180bᠠ",
    "soft hyphen": "Zusammen\xadarbeit",
}
HIDDEN = {
    "tags": ("ok" + tags("approve"), "E0061"),
    "made-up flag": (flag("approve"), "E0061"),
    "tags after a flag": (flag("gbeng") + tags("x"), "E0078"),
    "isolate": ("שלום \u2067abc", "2067"),
    "embedding": ("a\u202ab", "202A"),
    "direction mark in English": ("pay 1\u200f 2", "200F"),
    "run of direction marks": ("שלום\u200e\u200f", "200F"),
    "zero-width space": ("pass\u200bword", "200B"),
    "joiner in English": ("pass\u200dword", "200D"),
    "run of joiners": ("می\u200c\u200dخواهم", "200D"),
    "run of selectors": ("😀\ufe0f\ufe0e", "FE0E"),
    "run of ideographic selectors": ("葛\U000e0100\U000e0101", "E0101"),
    "selector on a letter": ("a\ufe0f", "FE0F"),
    "run of soft hyphens": ("a\xad\xadb", "00AD"),
    "filler": ("a\u3164", "3164"),
    "escape": ("\x1b[8m", "001B"),
    "lone surrogate": ("\ud800", "D800"),
}


@pytest.mark.parametrize("name", ORDINARY)
def test_emoji_and_ordinary_writing_pass(name):
    assert hidden_character(ORDINARY[name]) is None


@pytest.mark.parametrize("name", HIDDEN)
def test_hidden_text_is_found(name):
    text, code = HIDDEN[name]
    assert hidden_character(text).startswith(f"U+{code} ")


def test_the_first_is_named_and_placed():
    found = hidden_character("Pay Acme : \u202e009\u202c")
    assert found == "U+202E RIGHT-TO-LEFT OVERRIDE at character 12"
