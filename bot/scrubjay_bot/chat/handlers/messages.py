"""Something that was typed: a file, a command, a request in plain words, or else a question."""

from scrubjay_bot.actions import preferences
from scrubjay_bot.chat.attempt import ReplyAttempt
from scrubjay_bot.chat.handlers import commands, threads, undo, uploads
from scrubjay_bot.chat.handlers.requests import HANDLERS
from scrubjay_bot.chat.phrasebook import Request
from scrubjay_bot.text.language import spoken_in
from scrubjay_bot.translations import ENGLISH, stored, switch_to
from scrubjay_storage import chat

# Fewer say too little of a person to change the language of their cards.
_TELLING_WORDS = 3


def respond(attempt: ReplyAttempt) -> None:
    event = attempt.event
    if event.kind == "overheard":
        _follow_language(attempt, None)
        if not threads.overhear(attempt):
            _was_no_question(attempt)
        return
    if command := commands.recognise(event.text):
        _follow_language(attempt, None, typed=command[0] is commands.remember)
        if not uploads.offer(attempt):
            command[0](attempt, *command[1])
            undo.mark_final(attempt, stored("Your last command has no undo, so I changed nothing."))
        return
    request = attempt.phrasebook.understand(commands.bare(event.text), event.named)
    _follow_language(attempt, request)
    if uploads.offer(attempt):
        return
    if request and request.intent in HANDLERS:
        _was_no_question(attempt)
        HANDLERS[request.intent](attempt, request)
    elif not event.text.strip(" ?!.") or (request and request.intent == "above"):
        threads.answer_above(attempt)
    else:
        threads.answer(attempt)


def _was_no_question(attempt: ReplyAttempt) -> None:
    with attempt.roster.reader.transaction() as tx:
        chat.was_no_question(tx, attempt.event.id)


def _follow_language(attempt: ReplyAttempt, request: Request | None, *, typed: bool = True) -> None:
    """The reply is in the language of the message, unless the person has chosen one."""
    text, known = attempt.event.text, attempt.preferences
    if known.language_chosen or not typed:
        return
    # An English word such as "queue" is as likely a habit as a choice.
    exact = request.language if request and request.language != ENGLISH else None
    telling = len(text.split()) >= _TELLING_WORDS
    language = exact or spoken_in(text)
    if language and (telling or language != ENGLISH):
        switch_to(language)
        if (telling or exact) and language != (known.language or ENGLISH):
            preferences.note_language(attempt.person, language)
