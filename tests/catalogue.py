"""Gathers the bot's words into `locales/messages.pot`, and brings each language's file in step.

It takes the texts given to `say`, `say_count`, `later` and `stored`, the refusals that can reach
chat, and the sentences in the schema.
"""

import ast
import io
import itertools
import re
from pathlib import Path

from babel.messages import Catalog
from babel.messages.pofile import read_po, write_po

from scrubjay_bot.chat.phrasebook import english_examples

ROOT = Path(__file__).parents[1]
BOT = ROOT / "bot" / "scrubjay_bot"
LOCALES = BOT / "locales"

_REFUSALS = {"Invalid", "Forbidden", "NotFound", "Conflict", "Busy"}
_REFUSALS |= {"Unreadable", "Empty", "Interrupted", "leave_out"}
_REACHING_CHAT = ("actions/", "cards/", "chat/", "importers/", "scrubjay_storage/")
# Only the command line and agents meet these.
_NEVER_IN_CHAT = ("backups.py", "folder.py", "conversations.py", "previews.py")
_LITERAL = re.compile(r"(?<=[\s(])'[A-Z%\"](?:[^'\n]|'')*'(?:\s*\n\s*'(?:[^'\n]|'')*')*")
_SENTENCE = re.compile(r"(?:[A-Z][a-z ,]|\"?%s\"? [a-z]).* .*[\w\")][.?]", re.DOTALL)
_HEADER = """\
# Scrubjay's words in chat. To add a language, copy messages.pot to CODE.po, set its Language and
# Plural-Forms, and fill it in. Keep each {blank}; any may be moved."""


def _text(node):
    """A literal, with numbered blanks for an f-string's."""
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        return node.value
    if isinstance(node, ast.JoinedStr):
        numbers = itertools.count()
        parts = (
            _text(p) if isinstance(p, ast.Constant) else f"{{{next(numbers)}}}" for p in node.values
        )
        return "".join(parts)
    return None


def _from_python():
    for path in sorted([*BOT.rglob("*.py"), *(ROOT / "storage").rglob("*.py")]):
        source, name = path.read_text(), path.as_posix()
        speaks = "scrubjay_bot.translations import" in source or path.name == "translations.py"
        refuses = any(f"/{p}" in name for p in _REACHING_CHAT) and path.name not in _NEVER_IN_CHAT
        for call in ast.walk(ast.parse(source)):
            if not (isinstance(call, ast.Call) and call.args and (text := _text(call.args[0]))):
                continue
            called = getattr(call.func, "id", None) or getattr(call.func, "attr", None)
            if speaks and called in ("say", "later"):
                yield text, None
            elif speaks and called == "say_count":
                yield (text, _text(call.args[1])), None
            elif speaks and called == "stored":
                yield text, "stored"
            elif refuses and called in _REFUSALS and len(re.sub(r"\{\d\}|\W", "", text)) > 5:
                yield text, "refusal"


def _from_schema():
    schema = re.sub(
        r"(?m)^\s*--.*$|\s--[^'\n]*$", "", (ROOT / "migrations" / "schema.sql").read_text()
    )
    for literal in _LITERAL.finditer(schema):
        text = re.sub(r"'\s*\n\s*'", "", literal[0][1:-1]).replace("''", "'")
        if _SENTENCE.fullmatch(text):
            numbers = itertools.count()
            statement = schema[schema.rfind(";", 0, literal.start()) : literal.start()]
            kind = "refusal" if "refuse(" in statement else "stored"
            yield re.sub("%s", lambda _, numbers=numbers: f"{{{next(numbers)}}}", text), kind


def template():
    catalogue = Catalog(fuzzy=False)
    for text, kind in [*_from_python(), *_from_schema()]:
        catalogue.add(text, auto_comments=[kind] if kind else [])
    about = "One on each line, as inflected=basic: forms of days that dateparser does not know."
    catalogue.add("inflected dates", context="list", auto_comments=[about])
    for intent, examples in english_examples().items():
        about = "Not a translation: one on each line, as people say it. In English:"
        catalogue.add(
            f"phrasings: {intent}", context="list", auto_comments=[about, " | ".join(examples)]
        )
    for message in catalogue:
        message.flags.clear()
    return catalogue


def written(catalogue):
    """Without dates or places, which would change it for nothing."""
    write_po(
        buffer := io.BytesIO(),
        catalogue,
        width=100,
        omit_header=True,
        sort_output=True,
        ignore_obsolete=True,
    )
    fields = ["Content-Type: text/plain; charset=utf-8"]
    if catalogue.locale:
        fields += [f"Language: {catalogue.locale}", f"Plural-Forms: {catalogue.plural_forms}"]
    head = "".join(f'"{field}\\n"\n' for field in fields)
    return f'{_HEADER}\nmsgid ""\nmsgstr ""\n{head}\n{buffer.getvalue().decode().rstrip()}\n'


def in_step(path, wanted):
    with path.open("rb") as file:
        old = read_po(file)
    new = Catalog(old.locale, fuzzy=False)
    for message in itertools.islice(wanted, 1, None):
        had = old.get(message.id, message.context)
        blank = ("",) * new.num_plurals if message.pluralizable else ""
        new.add(message.id, had.string if had else blank, context=message.context).flags.clear()
    return new


if __name__ == "__main__":
    wanted = template()
    (LOCALES / "messages.pot").write_text(written(wanted))
    for path in sorted(LOCALES.glob("*.po")):
        path.write_text(written(catalogue := in_step(path, wanted)))
        empty = sum(not (m.string[0] if m.pluralizable else m.string) for m in catalogue if m.id)
        print(f"{path.name}: {empty} left to translate")
