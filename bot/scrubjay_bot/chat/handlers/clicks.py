"""What a click does. The cards themselves are redrawn by the workers, every copy alike."""

from datetime import timedelta

from scrubjay_bot.actions import blockers, documents, erasure, errands, memories
from scrubjay_bot.cards.blockers import list_card, move_of
from scrubjay_bot.cards.card import notice
from scrubjay_bot.cards.format import first_lines
from scrubjay_bot.cards.memories import confirm_card
from scrubjay_bot.cards.proposals import proposed
from scrubjay_bot.chat.attempt import ReplyAttempt
from scrubjay_bot.chat.handlers import admin, contributions, review, uploads
from scrubjay_bot.chat.handlers import memories as memory_handlers
from scrubjay_storage.blockers import Move
from scrubjay_storage.database import Actor
from scrubjay_storage.errors import Invalid


def respond(attempt: ReplyAttempt) -> None:
    parts = attempt.event.action.split(":")
    if parts[0] in review.VERBS:
        review.decide(attempt, *parts)
    elif not (
        _on_blocker(attempt, parts) or _on_memory(attempt, parts) or _on_anything(attempt, parts)
    ):
        raise Invalid("I don't know what that button does.")


def is_slow(action: str) -> bool:
    """It fetches and converts files, so other clicks must not wait behind it."""
    return action.partition(":")[0] == "import"


def form_text(person: Actor, action: str) -> str:
    """The words that an edit starts from: those on the card, not any that came since."""
    match action.split(":"):
        case ["edit" | "correct", memory, shown, *_]:
            versions, _ = memories.story(person, memory)
            return next((v.text for v in versions if v.sha256.startswith(shown)), "")
        case ["errand", errand, _]:
            return next((memory.text for memory in errands.look_up(person, errand).memories), "")
    return ""


def _on_blocker(attempt: ReplyAttempt, parts: list[str]) -> bool:
    person, text = attempt.person, attempt.event.text
    match parts:
        case ["ack" | "snooze" | "way" | "resolve", blocker, *_]:
            blockers.act(person, blocker, move_of(attempt.event.action, text))
        case ["reassign", blocker]:
            blockers.act(person, blocker, Move("reassign", person=attempt.roster.person(text)))
        case ["lesson", blocker]:
            attempt.tell(
                proposed(blockers.propose_lesson(person, blocker, attempt.answerer.models))
            )
        case ["ackall", delivery]:
            attempt.tell(notice(f"Acknowledged: {blockers.acknowledge_digest(person, delivery)}."))
        case ["show", blocker]:
            blockers.show(person, blocker)
        case ["blockers"]:
            attempt.tell(list_card(blockers.unresolved(person)))
        case _:
            return False
    return True


def _on_memory(attempt: ReplyAttempt, parts: list[str]) -> bool:
    person, text = attempt.person, attempt.event.text
    match parts:
        case ["about", "memory", memory, *_]:
            pass
        case ["verify" | "retire" | "pin" | "unpin" | "challenge" as act, memory, shown]:
            memories.curate(person, memory, shown, act, text)
        case ["helped" | "misled" as report, memory, _]:
            memories.report_on_lesson(person, memory, report == "helped")
        case ["correct", memory, shown]:
            attempt.tell(
                proposed(memories.correct(person, memory, shown, text, attempt.answerer.models))
            )
            return True
        case ["extend", memory, shown]:
            lasts = timedelta(int(text)) or None
            attempt.tell(proposed(memories.extend(person, memory, shown, lasts)))
            return True
        case _:
            return False
    memory_handlers.show_memory(attempt, memory)
    return True


def _on_anything(attempt: ReplyAttempt, parts: list[str]) -> bool:
    person, text = attempt.person, attempt.event.text
    match parts:
        case ["queue", position]:
            review.show_queue(attempt, int(position))
        case ["keep", key, tag, *_]:
            contributions.keep(attempt, key, tag)
        case ["import", key, tag, *_]:
            uploads.take_in(attempt, key, tag)
        case ["scopes", start, verb, key] if verb in contributions.ROLES:
            contributions.more_scopes(attempt, f"{verb}:{key}", int(start))
        case ["share", memory, shown]:
            contributions.share(attempt, memory, shown)
        case ["forward", key, *tag]:
            contributions.forward(attempt, key, *tag[:1])
        case ["wrong", what, id_, _]:
            record = int(id_) if what == "record" else None
            errands.report_wrong(person, None if record else id_, record, text)
            attempt.tell(notice("Thank you. I have told whoever looks after it."))
        case ["errand", errand, choice]:
            proposal = errands.settle(person, errand, choice, text, attempt.answerer.models)
            if proposal and proposal.status != "approved":
                attempt.tell(proposed(proposal))
        case ["about", "record", record_id, *_]:
            memory_handlers.show_documents(
                attempt, documents.find_documents(person, id_=int(record_id))
            )
        case ["read", record_id]:
            memory_handlers.read_document(attempt, int(record_id))
        case ["endorse", record_id, shown]:
            documents.approve_document(person, int(record_id), shown)
            attempt.tell(notice("Approved. If the document changes, it is unreviewed again."))
        case ["grant", person_id, tag, role]:
            admin.confirm_grant(attempt, person_id, tag, role)
        case ["erase?", what, id_]:
            warning = "This erases it for good, with every version, and stops it coming back."
            attempt.tell(confirm_card(warning, "Erase for good", f"erase!:{what}:{id_}"))
        case ["erase!", "memory" | "record" | "person" as thing, id_]:
            attempt.tell(notice(first_lines(erasure.erase(person, thing, id_).split("\n"), 200)))
        case _:
            return False
    return True
