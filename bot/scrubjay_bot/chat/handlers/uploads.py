"""A file dropped on the bot: it asks for the scope, and only then fetches the file."""

from dataclasses import asdict

import httpx

from scrubjay_bot.actions import errands
from scrubjay_bot.cards.card import Block, Quote, Text, notice
from scrubjay_bot.cards.format import scope_name
from scrubjay_bot.chat.attempt import ReplyAttempt
from scrubjay_bot.chat.gateway import Attachment
from scrubjay_bot.chat.handlers.contributions import choice, chosen
from scrubjay_bot.delivery.courier import DeliveryError
from scrubjay_bot.importers import files
from scrubjay_storage import errands as held
from scrubjay_storage.errors import Forbidden, Invalid

_TOO_LARGE = f"it is larger than {files.LARGEST_UPLOAD // 1_000_000} MB"


def offer(attempt: ReplyAttempt) -> bool:
    """True if the files are all that the message is about."""
    event = attempt.event
    documents = [file for file in event.files if not file.is_media]
    if not documents:
        if event.files and not event.text:
            raise Invalid("I can read documents, but not pictures, sound or video.")
        return False
    scopes = errands.scopes_with(attempt.person, "contributor")
    if not scopes:
        raise Forbidden("You have not been given a scope to add files to.")
    with attempt.person.transaction() as tx:
        held.hold(tx, attempt.key, "files", {"files": [asdict(file) for file in documents]})
    private = next((scope for scope in scopes if scope.startswith("private/")), None)
    names = "\n".join(file.name for file in documents)
    lead: list[Block] = [Quote(names), Text("Who should be able to get answers from this?")]
    attempt.tell(choice(lead, f"import:{attempt.key}", scopes, private))
    return "?" not in event.text


def take_in(attempt: ReplyAttempt, key: str, tag: str = "") -> None:
    scope = chosen(attempt, tag, "contributor")
    # They stay held if the platform is away, and a second click waits here and then finds none.
    with attempt.person.transaction() as tx:
        attachments = [Attachment(**file) for file in held.take_held(tx, key, "files")["files"]]
        lines = [_import(attempt, scope, file) for file in attachments]
    attempt.tell(notice("\n".join(lines)))


def _import(attempt: ReplyAttempt, scope: str, file: Attachment) -> str:
    try:
        summary = files.upload(attempt.person, scope, file.name, _fetch(attempt, file))
    except Invalid as refusal:
        return str(refusal)
    skipped = [f"Skipped {name}: {cause}." for name, cause in summary.skipped]
    done = f"{file.name} is now in {scope_name(scope)}, as not reviewed."
    if summary.counts["changed"] or summary.counts["removed"]:
        done += " It replaces the file of that name that you sent earlier."
    skipped += [f"Left out, {what}: {count}." for what, count in summary.left_out.items()]
    return "\n".join([done, *skipped] if summary.stored else skipped or [f"{file.name} is empty."])


def _fetch(attempt: ReplyAttempt, file: Attachment) -> bytes:
    def refusal(cause: str) -> Invalid:
        return Invalid(f"I could not read {file.name}: {cause}.")

    headers = attempt.gateway.download_headers(file.url)
    if headers is None:
        raise refusal("it is only a link to a file kept elsewhere")
    if file.size > files.LARGEST_UPLOAD:
        raise refusal(_TOO_LARGE)
    data = bytearray()
    try:
        with httpx.stream("GET", file.url, headers=headers, timeout=30) as reply:
            if reply.status_code == 429 or reply.is_server_error:
                raise DeliveryError(f"The file's server answered {reply.status_code}")
            if not reply.is_success:
                raise refusal("it can no longer be downloaded. Please send it again")
            for chunk in reply.iter_bytes():
                data += chunk
                if len(data) > files.LARGEST_UPLOAD:
                    raise refusal(_TOO_LARGE)
    except httpx.HTTPError as error:
        raise DeliveryError(f"The file did not arrive ({type(error).__name__})") from None
    return bytes(data)
