"""Blockers that an unattended run merely wrote down.

Notice them before storing the text, which may be refused. Only readers of `scope` are shown the
words; with no scope that the agent holds, only its owner.
"""

import hashlib
import logging
from collections import deque
from collections.abc import Mapping, Sequence

from scrubjay_bot.actions.blockers import raise_blocker
from scrubjay_bot.actions.questions import Answerer, may_leave, readable_scopes
from scrubjay_bot.client import redact
from scrubjay_bot.llm.endpoint import Failure
from scrubjay_bot.llm.stuck import judge
from scrubjay_bot.wording.stuck import sentence_spans, stuck_sentences
from scrubjay_storage.blockers import Blocker
from scrubjay_storage.database import Actor

log = logging.getLogger(__name__)

_CONTEXT_BEFORE = 500
_LONGEST_DETAIL = 2500

# A hook that tires of waiting sends its turns again, and must then be answered in time.
_judged: deque[bytes] = deque(maxlen=2000)


def notice_blocker(
    agent: Actor, text: str, scope: str | None = None, answerer: Answerer | None = None
) -> Blocker | None:
    text = redact(text)
    [sentence] = _verdicts(agent, [text], scope, answerer)
    return _raise(agent, text, sentence, scope) if sentence else None


def notice_in_turns(
    agent: Actor, turns: Mapping[str, str], scope: str | None, answerer: Answerer | None
) -> None:
    """`turns` are by origin, oldest first. With no scope they are the owner's private ones."""
    marks = {o: hashlib.sha256(ascii((agent.identity, o)).encode()).digest() for o in turns}
    new = {origin: redact(text) for origin, text in turns.items() if marks[origin] not in _judged}
    if not new:
        return
    found = _verdicts(agent, list(new.values()), scope or _owners_scope(agent), answerer)
    for (origin, text), sentence in zip(new.items(), found, strict=True):
        if sentence:
            _raise(agent, text, sentence, scope, origin)
        _judged.append(marks[origin])


def _owners_scope(agent: Actor) -> str | None:
    """None unless it is certain, so that the words stay on the server."""
    private = [scope for scope in readable_scopes(agent) if scope.startswith("private/")]
    return private[0] if len(private) == 1 else None


def _verdicts(
    agent: Actor, notes: Sequence[str], scope: str | None, answerer: Answerer | None
) -> list[str | None]:
    endpoint = answerer.endpoint if answerer else None
    if endpoint and (endpoint.local or (scope and scope in may_leave(agent.within(scope)))):
        try:
            return judge(endpoint, [[note[a:b] for a, b in sentence_spans(note)] for note in notes])
        except Failure as failure:
            log.warning("Judging whether a note is stuck without the language model: %s", failure)
    return stuck_sentences(notes, answerer.models if answerer else None)


def _raise(
    agent: Actor, text: str, sentence: str, scope: str | None, report_id: str | None = None
) -> Blocker:
    detail = _detail(text, sentence)
    return raise_blocker(
        agent, sentence, detail=detail, scope=scope, written_down=True, report_id=report_id
    )


def _detail(text: str, sentence: str) -> str | None:
    """What surrounds the sentence often holds the ways out."""
    start = max(0, text.find(sentence) - _CONTEXT_BEFORE)
    detail = text[start : start + _LONGEST_DETAIL].strip()
    return None if detail == sentence else detail
