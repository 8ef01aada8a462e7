"""An optional language model puts an answer into a few sentences. Code decides which are shown."""

import logging
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Self

from scrubjay_bot.answer import MOST_CITATIONS, Answer, Citation, Claim, Question
from scrubjay_bot.llm import prompt
from scrubjay_bot.llm.claim_checks import Dropped, checked
from scrubjay_bot.llm.endpoint import Endpoint, Failure, Overdue
from scrubjay_bot.settings import Settings
from scrubjay_bot.text.markdown import readable

log = logging.getLogger(__name__)

_REST_SECONDS = 30


class Writer:
    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        self._resting_until = 0.0

    @classmethod
    def of(cls, settings: Settings) -> Self | None:
        endpoint = Endpoint.of(settings)
        return cls(endpoint) if endpoint else None

    def write(self, question: Question, quoted: Answer, more: Sequence[Citation] = ()) -> Answer:
        """The answer with claims, or else as it was. Of `more`, only those used are cited."""
        if time.monotonic() < self._resting_until:
            return quoted
        try:
            return self._write(question, quoted, [*quoted.citations, *more])
        except Failure as failure:
            if isinstance(failure, Overdue):
                # Or every asker would wait out a server that hangs.
                self._resting_until = time.monotonic() + _REST_SECONDS
            log.warning("Quoting, as the language model gave no usable answer: %s", failure)
            return quoted

    def _write(self, question: Question, quoted: Answer, sources: Sequence[Citation]) -> Answer:
        passages = [s.quote if s.source == "memory" else readable(s.quote) for s in sources]
        reply = self.endpoint.complete(prompt.request(question, quoted.language, passages))
        asked = " ".join([*question.earlier, question.text])
        citations, claims = list(quoted.citations), dict[str, Claim]()
        for draft in prompt.drafts(reply)[: prompt.MOST_CLAIMS]:
            try:
                if not 1 <= draft.passage <= len(sources):
                    raise Dropped("a passage that it was not given")
                source, passage = sources[draft.passage - 1], passages[draft.passage - 1]
                text = checked(draft.text, draft.quote, passage, asked, quoted.language)
                if text in claims:
                    raise Dropped("nothing new")
                if source not in citations:
                    if len(citations) >= MOST_CITATIONS:
                        raise Dropped("one source too many")
                    citations.append(source)
                claims[text] = Claim(text, citations.index(source))
            except Dropped as dropped:
                log.info("Dropped a claim of the language model: %s", dropped)
        # Which source leads is decided by search and standing, and is not the model's to overrule.
        if not any(claim.citation == 0 for claim in claims.values()):
            raise Failure("no checked claim rests on the best passage")
        return replace(quoted, citations=tuple(citations), claims=tuple(claims.values()))
