"""Who is on call, cover and swaps, and an admin's changes to a rotation."""

from contextlib import suppress
from dataclasses import replace
from datetime import timedelta

from scrubjay_bot.actions import rotations
from scrubjay_bot.actions.preferences import member_called
from scrubjay_bot.cards.card import notice
from scrubjay_bot.cards.memories import confirm_card
from scrubjay_bot.cards.rotations import editing_card, founding_card, on_call_card, rotation_card
from scrubjay_bot.chat.attempt import ReplyAttempt
from scrubjay_bot.chat.handlers import preferences, threads, undo
from scrubjay_bot.chat.handlers.admin import as_admin
from scrubjay_bot.chat.phrasebook import Request
from scrubjay_bot.translations import say
from scrubjay_storage.errors import Conflict, Invalid, NotFound, Refused
from scrubjay_storage.rotations import Member, Rotation


def _meant(attempt: ReplyAttempt, words: str) -> list[Rotation]:
    """All of them, if the words name none in particular."""
    named = {word.strip("@?.,!") for word in words.lower().split()}
    return [r for r in rotations.visible(attempt.person) if not named or r.name in named]


def who(attempt: ReplyAttempt, request: Request) -> None:
    if found := _meant(attempt, request.text):
        attempt.tell(on_call_card(found))
    else:
        # The team may keep this rota in a document.
        threads.answer(attempt)


def show_all(attempt: ReplyAttempt, _: Request) -> None:
    found = _meant(attempt, "")
    none = notice(say("There is no rotation. An admin can say: new rotation NAME"))
    attempt.tell(on_call_card(found) if found else none)


def _one(attempt: ReplyAttempt, words: str) -> Rotation:
    found = _meant(attempt, words)
    if not found:
        raise NotFound('I know no such rotation. Say "rotations" to see them.')
    if len(own := [r for r in found if r.may_cover] or found) > 1:
        raise Invalid(f'Say which rotation, such as "for {own[0].name}".')
    return own[0]


def cover(attempt: ReplyAttempt, request: Request) -> None:
    first = last = None
    if request.intent == "cover_day" or len(request.whens) == 2:
        first, last = preferences.span(request.whens[0], request.whens[-1])
    elif request.whens:
        last = preferences.ahead(request.whens[0])
    person = _coverer(attempt, request)
    # After two dates, the phrasebook takes no further words.
    said = " ".join(r.name for r in _meant(attempt, attempt.event.text))
    # In a loose match with no mention, the free text may be a person's name.
    if request.language or request.people:
        said = request.text or said
    changed = rotations.cover(attempt.person, _one(attempt, said).name, person, first, last)
    undo.keep(attempt, "cover", rotation=changed.name, id=max(c.id for c in changed.overrides))
    attempt.tell(rotation_card(changed, undo.button(attempt)))


def _coverer(attempt: ReplyAttempt, request: Request) -> int:
    if request.people:
        return attempt.picked(request.people[0])
    # "Put Ola on call" is nearest to "put me on call".
    for word in [] if request.language else attempt.event.text.split():
        with suppress(Refused):
            return member_called(attempt.person, word.strip("@,.?!"))
    return attempt.picked(attempt.event.account)


def swap(attempt: ReplyAttempt, request: Request) -> None:
    _swap(attempt, _one(attempt, request.text).name, request.people[0])


def _swap(attempt: ReplyAttempt, name: str, account: str) -> None:
    both = attempt.picked(attempt.event.account), attempt.picked(account)
    changed = rotations.swap(attempt.person, name, *both)
    undo.keep(attempt, "cover", rotation=name, id=max(cover.id for cover in changed.overrides))
    attempt.tell(rotation_card(changed, undo.button(attempt)))


def make(attempt: ReplyAttempt, name: str) -> None:
    as_admin(attempt)
    attempt.tell(founding_card(_free(attempt, name)))


def _free(attempt: ReplyAttempt, name: str) -> str:
    if _meant(attempt, name := rotations.checked_name(name)):
        raise Conflict(
            f'There is already a rotation called "{name}". Say "rotations" to change it.'
        )
    return name


def click(attempt: ReplyAttempt, verb: str, name: str) -> None:
    person, value = attempt.person, attempt.event.text
    match verb:
        case "open":
            attempt.tell(rotation_card(_one(attempt, name or value)))
        case "cover":
            cover(attempt, Request("cover", people=(value,), text=name))
        case "swap":
            _swap(attempt, name, value)
        case "uncover":
            attempt.tell(rotation_card(rotations.end_cover(person, name, int(value))))
        case "new":
            first, zone = [attempt.picked(value)], attempt.preferences.time_zone or "UTC"
            week = timedelta(weeks=1)
            made = rotations.set_rotation(person, _free(attempt, name), first, week, None, zone)
            attempt.tell(editing_card(made))
        case "delete?":
            warning = say("This removes the rotation {rotation}.", rotation=name)
            attempt.tell(confirm_card(warning, say("Remove"), f"rota:delete!:{name}"))
        case "delete!":
            rotations.remove(person, name)
            attempt.tell(notice(say("Removed: {names}.", names=name)))
        case _:
            new = _edited(attempt, _one(attempt, name), verb, value)
            members = [member.id for member in new.members]
            # Counted from the turn under way, so that whoever is on call stays so.
            saved = (
                new
                if verb == "edit"
                else rotations.set_rotation(
                    person, name, members, new.period, new.turn_began, new.time_zone
                )
            )
            attempt.tell(editing_card(saved))


def _edited(attempt: ReplyAttempt, old: Rotation, verb: str, value: str) -> Rotation:
    match verb:
        case "add":
            if (added := attempt.picked(value)) in (member.id for member in old.members):
                raise Conflict("They are in this rotation already.")
            return replace(old, members=(*old.members, Member(added, "")))
        case "drop":
            return replace(old, members=tuple(m for m in old.members if m.id != int(value)))
        case "every":
            return replace(old, period=timedelta(seconds=int(value)))
        case "at":
            zone = attempt.preferences.time_zone or "UTC"
            return replace(old, turn_began=preferences.ahead(value) - old.period, time_zone=zone)
    return old
