"""Finds the decisions and the open questions in a run of chat messages."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta

from scrubjay_bot.cards.summaries import Remark, Summary
from scrubjay_bot.chat.gateway import ChannelMessage
from scrubjay_bot.client import redact
from scrubjay_bot.importers.chat_messages import Message
from scrubjay_bot.llm import minutes
from scrubjay_bot.llm.endpoint import Endpoint, Failure
from scrubjay_bot.text.courtesies import strip_courtesies
from scrubjay_bot.text.sentences import sentences
from scrubjay_bot.text.terms import content_words
from scrubjay_bot.wording.findings import findings_in

log = logging.getLogger(__name__)

# Outside a thread, only what follows soon can be taken for a reply.
_SOON = timedelta(minutes=30)


@dataclass(frozen=True)
class Settled:
    text: str
    kind: str
    by: Sequence[Message]
    """The messages that it comes from, the deciding one last."""


def _of_people(said: Sequence[ChannelMessage]) -> list[Message]:
    return [replace(one.message, text=redact(one.message.text)) for one in said if one.is_source]


def _remark(message: Message) -> Remark:
    return Remark(message.text, message.author, message.at, message.permalink)


def _ends_in_question(message: Message) -> bool:
    text = strip_courtesies(message.text)[0]
    return any(text[a:b].rstrip().endswith("?") for a, b in sentences(text, 0, len(text)))


def _tells(message: Message) -> bool:
    return bool(strip_courtesies(message.text)[0]) and not _ends_in_question(message)


def summarise(
    said: Sequence[ChannelMessage], endpoint: Endpoint | None, *, partial: bool
) -> Summary:
    messages = _of_people(said)
    if read := _minutes(messages, endpoint):
        decided, unanswered = (
            [_remark(messages[n]) for n in found] for found in (read.decisions, read.open)
        )
        return Summary(len(messages), decided, (), unanswered, read.prose, partial or read.partial)
    decisions = [message for message in messages if _decides(message)]
    pairs = [(q, reply) for q, reply in _questions(messages) if reply or not _taken_up(q, said)]
    return Summary(
        len(messages),
        [_remark(message) for message in decisions],
        [(_remark(q), _remark(reply)) for q, reply in pairs if reply and reply not in decisions],
        [_remark(question) for question, reply in pairs if reply is None],
        partial=partial,
    )


def _taken_up(question: Message, said: Sequence[ChannelMessage]) -> bool:
    """The bot spoke next in its thread: it answered, or offered to ask a person."""
    thread = question.thread_id or question.id
    after = (one for one in said if one.message.thread_id == thread)
    return next((one.by == "us" for one in after if one.message.at > question.at), False)


def settled(said: Sequence[ChannelMessage], endpoint: Endpoint | None) -> Settled | None:
    """The last decision or, failing that, the last thing told. Always in its author's words."""
    messages = _of_people(said)
    read = _minutes(messages, endpoint)
    decisions = [messages[n] for n in read.decisions] if read else list(filter(_decides, messages))
    told = [m for m in messages if _tells(m)]
    # "Sounds good" settles nothing by itself.
    weighty = [m for m in told if len(content_words(m.text)) > 2 or any(map(str.isdigit, m.text))]
    if not (candidates := decisions or weighty or told):
        return None
    last = candidates[-1]
    # "Thursday, then" means nothing without what it answers.
    earlier = messages[: messages.index(last)]
    # The opening question counts even if it was put to the bot.
    opening = _of_people([replace(one, is_source=True) for one in said[:1] if one.by == "person"])
    asked = [m for m in (*opening, *earlier) if m.id != last.id and _ends_in_question(m)]
    context = asked[:1] or earlier[:1]
    by = [*context, last]
    return Settled("\n".join(m.text for m in by), "decision" if decisions else "fact", by)


def _minutes(messages: Sequence[Message], endpoint: Endpoint | None) -> minutes.Minutes | None:
    if endpoint and len(messages) > 1:
        try:
            return minutes.take(endpoint, [(m.author or "", m.text) for m in messages])
        except Failure as failure:
            log.warning("Summarising without the language model: %s", failure)
    return None


def _decides(message: Message) -> bool:
    return any(finding.kind == "decision" for finding in findings_in(message.text))


def _questions(messages: Sequence[Message]) -> Iterator[tuple[Message, Message | None]]:
    """Each with the first thing that someone else told in reply."""
    threads = defaultdict(list)
    for message in messages:
        threads[message.thread_id].append(message)
    for question in filter(_ends_in_question, messages):
        beside = threads[question.thread_id]
        after = [m for m in beside if m.at > question.at]
        if question.thread_id is None and not threads[question.id]:
            after = [m for m in after if m.at - question.at < _SOON][:1]
        elif question.thread_id is None:
            after = threads[question.id]
        direct = [m for m in messages if m.reply_to == question.id]
        replies = (m for m in (*direct, *after) if m.account != question.account or _decides(m))
        yield question, next(filter(_tells, replies), None)
