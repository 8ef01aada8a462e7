"""What a click does. The cards themselves are redrawn by the workers, every copy alike."""

from datetime import timedelta

from scrubjay_bot.actions import blocking, curating, erasing, errands
from scrubjay_bot.cards.blockers import list_card, move_of
from scrubjay_bot.cards.card import notice
from scrubjay_bot.cards.memories import confirm_card
from scrubjay_bot.cards.proposals import proposed
from scrubjay_bot.chat import administering, browsing, contributing, dropping, reviewing
from scrubjay_bot.chat.turn import Turn
from scrubjay_storage.blockers import Move
from scrubjay_storage.database import Reader
from scrubjay_storage.errors import Invalid


def respond(turn: Turn) -> None:
    parts = turn.event.action.split(":")
    if parts[0] in reviewing.VERBS:
        reviewing.decide(turn, *parts)
    elif not (_on_blocker(turn, parts) or _on_memory(turn, parts) or _on_anything(turn, parts)):
        raise Invalid("I don't know what that button does.")


def is_slow(action: str) -> bool:
    """It fetches and converts files, so other clicks must not wait behind it."""
    return action.partition(":")[0] == "import"


def form_text(person: Reader, action: str) -> str:
    """The words that an edit starts from: those on the card, not any that came since."""
    match action.split(":"):
        case ["edit" | "correct", memory, shown, *_]:
            versions, _ = curating.story(person, memory)
            return next((v.text for v in versions if v.sha256.startswith(shown)), "")
        case ["errand", errand, _]:
            return next((memory.text for memory in errands.look_up(person, errand).memories), "")
    return ""


def _on_blocker(turn: Turn, parts: list[str]) -> bool:
    person, text = turn.person, turn.event.text
    match parts:
        case ["ack" | "snooze" | "way" | "resolve", blocker, *_]:
            blocking.act(person, blocker, move_of(turn.event.action, text))
        case ["reassign", blocker]:
            blocking.act(person, blocker, Move("reassign", person=turn.roster.person(text)))
        case ["lesson", blocker]:
            turn.tell(proposed(blocking.propose_lesson(person, blocker, turn.asking.models)))
        case ["ackall", delivery]:
            turn.tell(notice(f"Acknowledged: {blocking.acknowledge_digest(person, delivery)}."))
        case ["show", blocker]:
            blocking.show(person, blocker)
        case ["blockers"]:
            turn.tell(list_card(blocking.unresolved(person)))
        case _:
            return False
    return True


def _on_memory(turn: Turn, parts: list[str]) -> bool:
    person, text = turn.person, turn.event.text
    match parts:
        case ["about", "memory", memory, *_]:
            pass
        case ["verify" | "retire" | "pin" | "unpin" | "challenge" as act, memory, shown]:
            curating.curate(person, memory, shown, act, text)
        case ["helped" | "misled" as report, memory, _]:
            curating.report_on_lesson(person, memory, report == "helped")
        case ["correct", memory, shown]:
            turn.tell(proposed(curating.correct(person, memory, shown, text, turn.asking.models)))
            return True
        case ["extend", memory, shown]:
            lasts = timedelta(int(text)) or None
            turn.tell(proposed(curating.extend(person, memory, shown, lasts)))
            return True
        case _:
            return False
    browsing.show_memory(turn, memory)
    return True


def _on_anything(turn: Turn, parts: list[str]) -> bool:
    person, text = turn.person, turn.event.text
    match parts:
        case ["queue", position]:
            reviewing.show_queue(turn, int(position))
        case ["keep", key, tag, *_]:
            contributing.keep(turn, key, tag)
        case ["import", key, tag, *_]:
            dropping.take_in(turn, key, tag)
        case ["share", memory, shown]:
            contributing.share(turn, memory, shown)
        case ["forward", key, *tag]:
            contributing.forward(turn, key, *tag[:1])
        case ["wrong", what, id_, _]:
            record = int(id_) if what == "record" else None
            errands.report_wrong(person, None if record else id_, record, text)
            turn.tell(notice("Thank you. I have told whoever looks after it."))
        case ["errand", errand, choice]:
            proposal = errands.settle(person, errand, choice, text, turn.asking.models)
            if proposal and proposal.status != "approved":
                turn.tell(proposed(proposal))
        case ["about", "record", record_id, *_]:
            browsing.show_documents(turn, curating.find_documents(person, id_=int(record_id)))
        case ["read", record_id]:
            browsing.read_document(turn, int(record_id))
        case ["endorse", record_id, shown]:
            curating.approve_document(person, int(record_id), shown)
            turn.tell(notice("Approved. If the document changes, it is unreviewed again."))
        case ["grant", person_id, tag, role]:
            administering.confirm_grant(turn, person_id, tag, role)
        case ["erase?", what, id_]:
            warning = "This erases it for good, with every version, and stops it coming back."
            turn.tell(confirm_card(warning, "Erase for good", f"erase!:{what}:{id_}"))
        case ["erase!", "memory" | "record" | "person" as thing, id_]:
            turn.tell(notice(erasing.erase(person, thing, id_)))
        case _:
            return False
    return True
