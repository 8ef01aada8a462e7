"""A file dropped on the bot: it asks for the scope, and only then fetches the file."""

import threading
from dataclasses import asdict

import httpx

from scrubjay_bot.actions import errands
from scrubjay_bot.cards.card import Block, Quote, Text, notice
from scrubjay_bot.cards.format import first_lines, scope_name, shortened
from scrubjay_bot.chat.attempt import ReplyAttempt
from scrubjay_bot.chat.gateway import Attachment
from scrubjay_bot.chat.handlers import undo
from scrubjay_bot.chat.handlers.contributions import choice, chosen
from scrubjay_bot.delivery.courier import DeliveryError
from scrubjay_bot.importers import files
from scrubjay_bot.network import deadline, untrusted
from scrubjay_bot.translations import say, stored, translated
from scrubjay_storage import documents as stored_documents
from scrubjay_storage import errands as held
from scrubjay_storage.errors import Forbidden, Invalid

_TOO_LARGE = stored("it is larger than {0} MB", files.LARGEST_UPLOAD // 1_000_000)
_REPLACED = stored("I no longer have the file that it replaced. Send that again, or press Remove.")
_SECONDS_TO_FETCH = 120
_SKIPS_LISTED = 20
# One at a time, so that files never take every thread that answers questions.
_importing = threading.Lock()


def offer(attempt: ReplyAttempt) -> bool:
    """True if the files are all that the message is about."""
    event = attempt.event
    # A picture beside words mostly illustrates them.
    unread = ("audio/", "video/", "image/") if event.text else ("audio/", "video/")
    documents = [file for file in event.files if not file.content_type.startswith(unread)]
    if not documents:
        if event.files and not event.text:
            raise Invalid("I can read documents and pictures, but not sound or video.")
        return False
    scopes = errands.scopes_with(attempt.person, "contributor")
    if not scopes:
        raise Forbidden("You may not add to the memory. An admin can change that.")
    with attempt.person.transaction() as tx:
        held.hold(tx, attempt.key, "files", {"files": [asdict(file) for file in documents]})
    undo.keep(attempt, "held", key=attempt.key, kind="files")
    private = next((scope for scope in scopes if scope.startswith("private/")), None)
    names = "\n".join(file.name for file in documents)
    lead: list[Block] = [Quote(names), Text(say("Who should be able to get answers from this?"))]
    attempt.tell(choice(lead, f"import:{attempt.key}", scopes, private))
    return "?" not in event.text


def take_in(attempt: ReplyAttempt, key: str, tag: str = "") -> None:
    scope = chosen(attempt, tag, "contributor")
    # They pass to this click, so a second one finds none, and a retry of this one does.
    with attempt.person.transaction() as tx:
        fields = held.take_held(tx, attempt.key if held.holds(tx, attempt.key) else key, "files")
        held.hold(tx, attempt.key, "files", fields)
    if not _importing.acquire(blocking=False):
        raise DeliveryError("Another file is being read", retry_after=2)
    try:
        results = [_import(attempt, scope, Attachment(**file)) for file in fields["files"]]
    finally:
        _importing.release()
    with attempt.person.transaction() as tx:
        held.take_held(tx, attempt.key, "files")
    undo.forget(attempt, key)
    buttons = []
    if names := [name for _, name, _ in results if name]:
        why = _REPLACED if any(replaced for *_, replaced in results) else None
        undo.keep(attempt, "upload", scope=scope, names=names, why=why)
        buttons.append(undo.button(attempt, say("Remove")))
    attempt.tell(notice("\n".join(said for said, *_ in results), *buttons))


def _import(attempt: ReplyAttempt, scope: str, file: Attachment) -> tuple[str, str | None, bool]:
    """What to say of it, the name under which it was kept, and whether it replaced another."""
    try:
        summary = files.upload(attempt.person, scope, file.name, _fetch(attempt, file))
    except Invalid as refusal:
        return translated(str(refusal), refusal=True), None, False
    name, readers = files.upload_name(file.name), scope_name(scope)
    if file.link:
        with attempt.person.transaction() as tx:
            stored_documents.link_upload(tx, scope, name, file.link)
    counts = summary.counts
    replaces = counts["changed"] or counts["removed"]
    if not (counts["added"] or replaces):
        done = say(
            "I already have {file} for {scope}, so I keep it once.", file=file.name, scope=readers
        )
    else:
        done = say(
            "{file} is now there for {scope}, as not reviewed.", file=file.name, scope=readers
        )
    if replaces:
        done += " " + say("It replaces the file of that name that you sent earlier.")
    skipped = [
        say(
            "Skipped {file}: {cause}.",
            file=shortened(part, 200),
            cause=translated(str(cause), refusal=True),
        )
        for part, cause in summary.skipped
    ]
    skipped += [
        say("Left out, {what}: {count}.", what=translated(what, refusal=True), count=count)
        for what, count in summary.left_out.items()
    ]
    skipped += map(translated, sorted(summary.notes))
    lines = (
        [done, *skipped] if summary.stored else skipped or [say("{file} is empty.", file=file.name)]
    )
    kept = name if counts["added"] or replaces else None
    return first_lines(lines, _SKIPS_LISTED), kept, bool(replaces)


def _fetch(attempt: ReplyAttempt, file: Attachment) -> bytes:
    def refusal(cause: str) -> Invalid:
        return Invalid(f"I could not read {file.name}: {cause}.")

    headers = attempt.gateway.download_headers(file.url)
    if headers is None:
        raise refusal(stored("it is only a link to a file kept elsewhere"))
    if file.size > files.LARGEST_UPLOAD:
        raise refusal(_TOO_LARGE)
    data = bytearray()
    try:
        with (
            deadline(_SECONDS_TO_FETCH),
            httpx.stream("GET", file.url, headers=headers, timeout=30) as reply,
        ):
            if reply.status_code == 429 or reply.is_server_error:
                raise DeliveryError(f"The file's server answered {reply.status_code}")
            if not reply.is_success:
                raise refusal(stored("it can no longer be downloaded. Please send it again"))
            for chunk in reply.iter_bytes():
                data += chunk
                if len(data) > files.LARGEST_UPLOAD:
                    raise refusal(_TOO_LARGE)
    except TimeoutError:
        raise refusal(stored("it took over {0} seconds to download", _SECONDS_TO_FETCH)) from None
    except httpx.HTTPError as error:
        if cause := untrusted(error):
            raise refusal(f"its server will not do, as {cause}") from None
        raise DeliveryError(f"The file did not arrive ({type(error).__name__})") from None
    return bytes(data)
