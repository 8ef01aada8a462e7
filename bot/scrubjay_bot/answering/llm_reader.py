"""The language model as the reader. It only picks and words: code checks all that it says."""

import logging
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from scrubjay_bot.answer import MOST_CITATIONS, Question
from scrubjay_bot.answering.candidate import Candidate
from scrubjay_bot.answering.query import understand
from scrubjay_bot.answering.reading import Choice, Reader, Reading
from scrubjay_bot.answering.search import Gathered, gather
from scrubjay_bot.llm import prompt
from scrubjay_bot.llm.claim_checks import Dropped, checked
from scrubjay_bot.llm.endpoint import Endpoint, Failure
from scrubjay_bot.models import Models
from scrubjay_bot.text.markdown import readable, without_struck
from scrubjay_storage.database import Actor

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class LlmReader:
    """For one question."""

    endpoint: Endpoint
    builtin: Reader
    models: Models
    actor: Actor
    question: Question
    """As it was asked: the query may have been mended from passages that must not leave."""
    may_leave: Collection[str]
    worth_asking: Collection[str] | None = None
    """If given, the model is asked only when it would be shown one of these scopes."""

    def read(self, gathered: Gathered) -> Reading:
        sent, local = self._leaving(gathered), None
        if len(sent) < len(gathered.candidates):
            local = self.builtin.read(gathered)
            if any(a.candidate.passage.scope not in self.may_leave for a in local.answers):
                return _noted(local, "The answer may not leave the server, so nothing was sent.")
        wanted = self.may_leave if self.worth_asking is None else self.worth_asking
        if not any(candidate.passage.scope in wanted for candidate in sent):
            return _noted(local or self.builtin.read(gathered), "No passage was there to be sent.")
        try:
            reading = self._ask(gathered, sent)
        except Failure as failure:
            log.warning(
                "Reading without the language model, which gave no usable answer: %s", failure
            )
            reason = f"The language model gave no usable answer: {failure}."
            return _noted(local or self.builtin.read(gathered), reason)
        if local and not reading.answers:
            kept = [c for c in local.related if c.candidate.passage.scope not in self.may_leave]
            return replace(reading, related=[*kept[:1], *reading.related])
        return reading

    def _leaving(self, gathered: Gathered) -> list[Candidate]:
        return [c for c in gathered.candidates if c.passage.scope in self.may_leave]

    def _ask(self, gathered: Gathered, candidates: Sequence[Candidate]) -> Reading:
        reply, shown = self._request(gathered, candidates, may_search=True)
        reasons = [f"The language model was shown {len(shown)} passages."]
        if reply.search and not reply.claims:
            more = self._leaving(
                gather(understand(Question(reply.search)), self.actor, self.models)
            )
            # The best of both searches, taking turns.
            mixed = sorted([*enumerate(more), *enumerate(shown)], key=lambda placed: placed[0])
            both = list({candidate.passage.id: candidate for _, candidate in mixed}.values())
            reasons.append(f'It asked for a search for "{reply.search}".')
            reply, shown = self._request(gathered, both, may_search=False)
        numbered = dict(enumerate(shown, 1))
        if not reply.claims:
            related = [Choice(numbered[number]) for number in reply.related if number in numbered]
            return Reading(related=related, reasons=[*reasons, "It says that none answers."])

        chosen: dict[int, Choice] = {}
        faults = []
        for draft in reply.claims[: prompt.MOST_CLAIMS]:
            try:
                chosen[draft.passage] = self._with_claim(gathered, draft, numbered, chosen)
            except Dropped as dropped:
                log.info("Dropped a claim of the language model: %s", dropped)
                faults.append(str(dropped))
        if not chosen:
            raise Failure(f"no claim passed the checks ({'; '.join(faults)})")
        reasons += [f"A claim was dropped for {fault}." for fault in faults]
        lead = next(iter(chosen.values())).candidate.passage
        for number in reply.superseded:
            if (old := numbered.get(number)) and old.passage.date < lead.date:
                chosen[number] = replace(chosen.get(number, Choice(old)), superseded=True)
        reasons += [f"It chose {choice.candidate.place}." for choice in chosen.values()]
        return Reading(list(chosen.values())[:MOST_CITATIONS], reasons=reasons)

    def _request(
        self, gathered: Gathered, candidates: Sequence[Candidate], *, may_search: bool
    ) -> tuple[prompt.Reply, Sequence[Candidate]]:
        passages = [_described(candidate, gathered) for candidate in candidates]
        request, count = prompt.request(self.question, passages, self.endpoint.room, may_search)
        return prompt.parse(self.endpoint.complete(request)), candidates[:count]

    def _with_claim(
        self,
        gathered: Gathered,
        draft: prompt.Draft,
        numbered: dict[int, Candidate],
        chosen: dict[int, Choice],
    ) -> Choice:
        if (candidate := numbered.get(draft.passage)) is None:
            raise Dropped("a passage that it was not given")
        if draft.passage not in chosen and len(chosen) >= MOST_CITATIONS:
            raise Dropped("one source too many")
        query, passage = gathered.query, candidate.passage
        headers = (passage.place or {}).get("headers", ())
        around = " ".join(
            [*query.earlier, query.text, candidate.opening, *headers, passage.author or ""]
        )
        language = query.language if query.english or query.language != "en" else None
        claim = checked(draft.text, draft.quote, _text(candidate), around, language)
        if any(claim in choice.claims for choice in chosen.values()):
            raise Dropped("nothing new")
        if before := chosen.get(draft.passage):
            return Choice(candidate, "", (*before.claims, claim))
        return Choice(candidate, draft.quote, (claim,))


def _text(candidate: Candidate) -> str:
    """A memory is plain text already."""
    passage = candidate.passage
    return passage.text if passage.memory_id else without_struck(readable(passage.text))


def _described(candidate: Candidate, gathered: Gathered) -> dict[str, object]:
    passage = candidate.passage
    fields = {
        "heading": passage.heading,
        "follows": candidate.context.lead,
        "columns": " | ".join((passage.place or {}).get("headers", ())),
        "text": _text(candidate),
        "author": passage.author,
        "date": None if passage.date_is_import else f"{passage.date:%Y-%m-%d}",
        "standing": f"{passage.standing} {passage.kind}" + ", official" * passage.official,
        "outside": bool(passage.outside),
        "local": gathered.is_local(candidate),
    }
    return {name: value for name, value in fields.items() if value}


def _noted(reading: Reading, reason: str) -> Reading:
    return replace(reading, reasons=[reason, *reading.reasons])
