"""What a click does. The cards themselves are redrawn by the workers, every copy alike."""

from datetime import timedelta

from scrubjay_bot.actions import blockers, documents, erasure, errands, memories, reports
from scrubjay_bot.actions import review as review_actions
from scrubjay_bot.cards.blockers import list_card, move_of, timeline_card
from scrubjay_bot.cards.card import notice
from scrubjay_bot.cards.format import first_lines
from scrubjay_bot.cards.memories import confirm_card
from scrubjay_bot.cards.proposals import proposed
from scrubjay_bot.chat.attempt import ReplyAttempt
from scrubjay_bot.chat.handlers import (
    admin,
    assistants,
    browsing,
    chains,
    contributions,
    heartbeats,
    preferences,
    questions,
    review,
    rotations,
    syncs,
    undo,
    uploads,
)
from scrubjay_bot.chat.handlers import memories as memory_handlers
from scrubjay_bot.chat.phrasebook import Request
from scrubjay_bot.text.markdown import readable
from scrubjay_bot.translations import say
from scrubjay_storage.blockers import Move
from scrubjay_storage.database import Actor
from scrubjay_storage.errors import Invalid
from scrubjay_storage.proposals import MemoryVersion


def respond(attempt: ReplyAttempt) -> None:
    parts = attempt.event.action.split(":")
    if parts[0] in review.VERBS:
        review.decide(attempt, *parts)
    elif not any(
        on(attempt, parts)
        for on in (_on_blocker, _on_memory, _on_document, _on_answer, _on_page, _on_anything)
    ):
        raise Invalid("I don't know what that button does.")


def is_slow(action: str) -> bool:
    """It converts files or answers a question, so other clicks must not wait behind it."""
    return action.partition(":")[0] in ("import", "publish")


def form_text(person: Actor, action: str) -> str:
    """The words that an edit starts from: those on the card, not any that came since."""
    match action.split(":"):
        case ["edit" | "correct", memory, shown, *_]:
            versions, _ = memories.story(person, memory)
            return next((v.text for v in versions if v.sha256.startswith(shown)), "")
        case ["errand", errand, _]:
            found = errands.look_up(person, errand)
            return next((memory.text for memory in found.memories), readable(found.quote or ""))
        case ["reword", key]:
            return str(errands.held(person, key, "memory")["text"])
    return ""


def _tell_proposed(attempt: ReplyAttempt, proposal: MemoryVersion) -> None:
    review_actions.await_decision(attempt.person, proposal, None)
    attempt.tell(proposed(proposal))


def _on_blocker(attempt: ReplyAttempt, parts: list[str]) -> bool:
    person, text = attempt.person, attempt.event.text
    match parts:
        case ["ack" | "snooze" | "way" | "resolve" | "note", blocker, *_]:
            blockers.act(person, blocker, move_of(attempt.event.action, text))
        case ["reassign", blocker]:
            blockers.act(person, blocker, Move("reassign", person=attempt.roster.person(text)))
        case ["lesson", blocker]:
            _tell_proposed(
                attempt, blockers.propose_lesson(person, blocker, attempt.answerer.models)
            )
        case ["ackall", delivery]:
            count = blockers.acknowledge_digest(person, delivery)
            attempt.tell(notice(say("Acknowledged: {count}.", count=count)))
        case ["show", blocker]:
            blockers.show(person, blocker)
        case ["timeline", blocker]:
            attempt.tell(timeline_card(blockers.story(person, blocker)))
        case ["rota", verb, name]:
            rotations.click(attempt, verb, name)
        case ["chain", verb, *which]:
            chains.click(attempt, verb, *which)
        case ["beat", verb, tag]:
            heartbeats.click(attempt, verb, tag)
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
            _tell_proposed(
                attempt, memories.correct(person, memory, shown, text, attempt.answerer.models)
            )
            return True
        case ["extend", memory, shown]:
            lasts = timedelta(int(text)) or None
            _tell_proposed(attempt, memories.extend(person, memory, shown, lasts))
            return True
        case _:
            return False
    memory_handlers.show_memory(attempt, memory)
    return True


def _on_document(attempt: ReplyAttempt, parts: list[str]) -> bool:
    person = attempt.person
    match parts:
        case ["about", "record", record, *_]:
            found = documents.find_documents(person, id_=int(record))
            memory_handlers.show_documents(attempt, found)
        case ["text", record, start]:
            memory_handlers.show_text(attempt, int(record), int(start))
        case ["read", record]:
            memory_handlers.read_document(attempt, int(record))
        case ["endorse", record, shown]:
            documents.approve_document(person, int(record), shown)
            attempt.tell(notice(say("Approved. If the document changes, it is unreviewed again.")))
        case ["restore", record]:
            documents.mend(person, int(record), "restored")
            attempt.tell(notice(say("I may quote all of it again.")))
        case ["remove?", record]:
            [document] = documents.find_documents(person, id_=int(record))
            warning = say(
                "This takes {file} out of the memory, for everyone.", file=document.source
            )
            attempt.tell(confirm_card(warning, say("Remove"), f"remove!:{record}"))
        case ["remove!", record]:
            documents.mend(person, int(record), "removed")
            attempt.tell(notice(say("Removed. I no longer quote it.")))
        case _:
            return False
    return True


def _on_answer(attempt: ReplyAttempt, parts: list[str]) -> bool:
    person, text = attempt.person, attempt.event.text
    match parts:
        case ["forward", key, *tag]:
            contributions.forward(attempt, key, *tag[:1])
        case ["wrong", what, id_, number, *asked]:
            record = int(id_) if what == "record" else None
            errands.report_wrong(
                person, None if record else id_, record, text, "".join(asked), int(number)
            )
            said = say(
                "Thank you. I have told whoever looks after it, with the question, and will say "
                "how it ends."
            )
            attempt.tell(notice(said))
        case ["thumb", way, key]:
            questions.thumb(attempt, key, up=way == "up")
        case ["publish", key]:
            questions.share(attempt, key)
        case ["answer", key]:
            _tell_proposed(
                attempt, reports.answer_unanswered(person, key, text, attempt.answerer.models)
            )
        case _:
            return False
    return True


def _on_page(attempt: ReplyAttempt, parts: list[str]) -> bool:
    match parts:
        case ["queue", position]:
            review.show_queue(attempt, int(position))
        case ["several", position]:
            review.show_several(attempt, int(position))
        case ["batch", batch, position]:
            review.approve_several(attempt, batch, int(position))
        case ["browse", what, start, *key]:
            words = errands.held(attempt.person, key[0], "search")["text"] if key else ""
            browsing.browse(attempt, what, words, int(start))
        case ["errands"]:
            browsing.show_errands(attempt)
        case ["help"]:
            browsing.show_help(attempt)
        case ["report"]:
            browsing.report(attempt)
        case ["sync", id_]:
            syncs.run(attempt, int(id_))
        case ["drill"]:
            browsing.drill(attempt)
        case _:
            return False
    return True


def _on_anything(attempt: ReplyAttempt, parts: list[str]) -> bool:
    person, text = attempt.person, attempt.event.text
    match parts:
        case ["undo", key]:
            undo.take_back(attempt, key)
        case ["disconnect", agent]:
            assistants.disconnect(attempt, agent)
        case ["standin"]:
            preferences.stand_in(attempt, Request("stand_in", people=(text,)))
        case ["keep", key, tag, *_]:
            contributions.keep(attempt, key, tag)
        case ["reword", key]:
            contributions.reword(attempt, key)
        case ["import", key, tag, *_]:
            uploads.take_in(attempt, key, tag)
        case ["scopes", start, verb, key] if verb in contributions.ROLES:
            contributions.more_scopes(attempt, f"{verb}:{key}", int(start))
        case ["share", memory, shown]:
            contributions.share(attempt, memory, shown)
        case ["errand", errand, choice]:
            proposal = errands.settle(person, errand, choice, text, attempt.answerer.models)
            if proposal and proposal.status != "approved":
                _tell_proposed(attempt, proposal)
        case ["grant", person_id, tag, role]:
            admin.confirm_grant(attempt, person_id, tag, role)
        case ["erase?", what, id_]:
            warning = say("This erases it for good, with every version, and stops it coming back.")
            attempt.tell(confirm_card(warning, say("Erase for good"), f"erase!:{what}:{id_}"))
        case ["erase!", "memory" | "record" | "person" as thing, id_]:
            attempt.tell(notice(first_lines(erasure.erase(person, thing, id_).split("\n"), 200)))
        case _:
            return False
    return True
