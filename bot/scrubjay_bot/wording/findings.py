"""Finds what is worth keeping in a turn that a person typed to an agent, by its words alone.

A junk proposal costs more than a missed one, since the turn stays searchable either way. So a
statement needs a cue that it lasts, no sign that it does not, and a subject of its own.
"""

import re
from dataclasses import dataclass

from scrubjay_bot.text.terms import content_words
from scrubjay_bot.text.words import fold
from scrubjay_bot.wording import finding_cues
from scrubjay_bot.wording.finding_cues import Kind
from scrubjay_bot.wording.own_words import own_sentences

_MOST_FINDINGS = 5
_MOST_CLAUSES = 6
_FEWEST_WORDS = 3
_CORRECTION = 0.7
_SURE = 0.9

_PAUSE = r"(?:[,.:;!]++| ?[—–]| -)\s*+"
_DENIAL = (
    r"(?:no|nope|wrong|(?:that['’]?s|that is) (?:wrong|incorrect|not right|outdated)|not quite"
    rf"|correction|nie|źle|poprawka|ne|špatně|oprava){_PAUSE}"
    r"|(?:actually|właściwie|vlastně)\b,?\s*+"
)
_NEWS = r"(?:just )?fyi|heads[ -]up|for the record|just so you know|for context|note that"
# Both say that what follows is something the agent does not know.
_CORRECTS = re.compile(rf"\b(?:{_DENIAL}|{_NEWS})", re.IGNORECASE)
_FILLERS = re.compile(
    rf"(?:{_DENIAL}|(?:right|well|yes|good|great|cool|thanks|again|look|dobrze|dobře|tak){_PAUSE}"
    r"|(?:ok|okay|so|and|but|also|oh|ah|hey|hmm+|um+|yeah|yep|alright|anyway|btw|by the way"
    rf"|{_NEWS}|one more thing|dobra|aha|jo"
    rf"|mimochodem)(?:{_PAUSE}|\s++))*+",
    re.IGNORECASE,
)
_CLAUSE = re.compile(r"[,;:] +| [—–-] | (?=(?:and|but) (?:from now on|going forward|always|never))")
_ERRAND = re.compile(
    rf"(?:[,;]| [—–-]| (?=so\b))\s?(?:(?:so|and|now|więc|tak) )?{finding_cues.REQUEST}",
    re.IGNORECASE,
)
_STARTS_WITH_REQUEST = re.compile(finding_cues.REQUEST)
_ASKS = re.compile(
    r"(?:why|what|whats|how|who|where|which|when (?:did|do|does|is|will)|should|shall|can|did|does"
    r"|do (?:we|you|i)|is|are|was|if|czy|jak|ile|dlaczego|jesli|kolik|proc|pokud|jestli)\b"
)
_QUOTED = re.compile(r"""["„“][^"„“”]{0,200}["”“]|`[^`]{0,200}`|(?<!\w)'[^']{0,200}'(?!\w)""")
_NAME = re.compile(r"(?<= )(?!I\b)[A-Z]\w|[a-z][A-Z]|\w@\w|[a-z]-\d")


@dataclass(frozen=True)
class Finding:
    kind: Kind
    text: str
    """The statement, in the person's words, without the fillers and errands around it."""
    quote: str
    """The sentence, exactly as typed."""
    score: float
    """From 0 to 1, for ranking. It is not a probability."""


def findings_in(turn: str) -> list[Finding]:
    """The decisions, changed facts, lasting preferences and lessons in a turn, best first."""
    found: dict[str, Finding] = {}
    corrects = False
    for start, end in own_sentences(turn):
        sentence = turn[start:end]
        fillers, said = _without_fillers(sentence)
        corrects = corrects or bool(_CORRECTS.search(fillers))
        if finding := _finding(said, sentence, corrects):
            found.setdefault(finding.text, finding)
        # "That's wrong." speaks of the sentence after it.
        corrects = corrects and not said
    return sorted(found.values(), key=lambda finding: -finding.score)[:_MOST_FINDINGS]


def _finding(said: str, sentence: str, corrects: bool) -> Finding | None:
    # Blanked rather than removed, so that offsets hold.
    masked = _QUOTED.sub(lambda quoted: "X" * len(quoted[0]), said)
    starts = [0, *(pause.end() for pause in _CLAUSE.finditer(masked))][:_MOST_CLAUSES]
    for start in starts:
        start += len(_without_fillers(masked[start:])[0])
        end = _before_errand(masked, start)
        # A doubt or a condition earlier in the sentence hangs over the rest of it.
        so_far = _plain(masked[:end])
        if "?" in so_far or _ASKS.match(so_far):
            return None
        if finding_cues.UNSURE.search(so_far) or finding_cues.PASSING.search(so_far):
            return None
        if judged := _judge(masked[start:end], corrects, whole=not start):
            kind, score = judged
            if finding_cues.DATED.search(so_far) and (kind == "preference" or score <= _SURE):
                return None
            return Finding(kind, _tidy(said[start:end]), sentence, round(score, 2))
    return None


def _judge(clause: str, corrects: bool, *, whole: bool) -> tuple[Kind, float] | None:
    plain = _plain(clause)
    if not _stands_alone(plain):
        return None
    named = bool(_NAME.search(clause))
    reaches = bool(finding_cues.REACH.search(plain))
    contrasts = bool(finding_cues.CONTRAST.search(plain))
    at_hand = bool(finding_cues.AT_HAND.search(plain))
    is_errand = bool(_STARTS_WITH_REQUEST.match(plain))
    bonus = 0.04 * named + 0.04 * reaches
    for cue in finding_cues.CUES:
        if not cue.opening.match(plain) or (is_errand and cue.kind != "preference"):
            continue
        if at_hand and (cue.kind == "fact" or (cue.needs_subject and not reaches)):
            continue
        if not cue.needs_subject or named or reaches or contrasts:
            return cue.kind, cue.score + bonus
    states = whole and finding_cues.STATES.search(plain) and not (at_hand or is_errand)
    if states and corrects + contrasts + (named or reaches) >= 2:
        return "fact", _CORRECTION + bonus
    return None


def _stands_alone(plain: str) -> bool:
    if len(content_words(plain)) < _FEWEST_WORDS or finding_cues.UNNAMED.match(plain):
        return False
    return not finding_cues.POINTING.search(plain)


def _before_errand(text: str, start: int) -> int:
    """Where "…, so update the page" begins. After "From now on," the order is the statement."""
    for errand in _ERRAND.finditer(text, start):
        before = _plain(text[start : errand.start()])
        sets_a_scene = before.startswith(("when", "every time", "each time", "any", "before"))
        if len(content_words(before)) > _FEWEST_WORDS and not sets_a_scene:
            return errand.start()
    return len(text)


def _without_fillers(text: str) -> tuple[str, str]:
    fillers = _FILLERS.match(text)
    end = fillers.end() if fillers else 0
    return text[:end], text[end:]


def _plain(text: str) -> str:
    return " ".join(fold(text).replace("'", "").replace("’", "").split())


def _tidy(statement: str) -> str:
    """Only a plain word gets a capital: "iOS" and "finance@" keep their spelling."""
    statement = statement.rstrip(" ,;.!") + "."
    first = re.split(r"[\s'’,:]", statement)[0]
    plain = first.isalpha() and first.islower()
    return statement[0].upper() + statement[1:] if plain else statement
