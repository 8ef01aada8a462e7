"""A proposal, as its approver sees it."""

from collections.abc import Sequence

from scrubjay_bot.cards.answers import cautions
from scrubjay_bot.cards.card import (
    LONGEST_EDIT,
    Block,
    Button,
    Card,
    Controls,
    Heading,
    Menu,
    Note,
    Quote,
    Text,
    notice,
)
from scrubjay_bot.cards.format import joined, moment, scope_name
from scrubjay_bot.text.diff import marked
from scrubjay_bot.translations import say
from scrubjay_storage.proposals import Hint, MemoryVersion

REASONS = ("Not true", "Already known", "Not worth keeping", "Wrong scope", "Too vague")
LIVES = {"a day": 1, "a week": 7, "a month": 30, "three months": 91, "a year": 365, "good": 0}


def shown(proposal: MemoryVersion) -> str:
    """How a button names the exact version on its card."""
    return f"{proposal.id}:{proposal.sha256[:24]}"


def lives(verb: str, action: str) -> Controls:
    options = tuple((f"{verb} for {name}", str(days)) for name, days in LIVES.items())
    return Controls((Menu(f"{verb} for…", action, options),))


def proposal_card(
    proposal: MemoryVersion,
    hints: Sequence[Hint] = (),
    zone: str | None = None,
    *,
    reminder: bool = False,
    position: int | None = None,
) -> Card:
    """With `position`, it is shown as part of the queue, and each click leads to the next."""
    if proposal.erased:
        return notice("An admin has erased this proposal.")
    title = f"{proposal.proposed_by} proposes " + ("a change" if proposal.replaces else "a memory")
    if proposal.status != "pending":
        ending = outcome(proposal, zone)
        return Card(ending, (Heading(title), *proposal_body(proposal, zone), Text(ending)))

    title = f"Still waiting: {title}" if reminder else title
    blocks = [Heading(title), *proposal_body(proposal, zone)]
    # A text that it replaces anyway needs no hint.
    hints = [hint for hint in hints if hint.other.text not in proposal.replaces]
    for number, hint in enumerate(hints, 1):
        verb = "repeat" if hint.relation == "duplicate" else "contradict"
        kind, scope = say(f"kind_{hint.other.kind}").lower(), scope_name(hint.other.scope)
        mark = f"({number}) " if len(hints) > 1 else ""
        blocks.append(Text(f"{mark}It seems to {verb} this approved {kind} in {scope}:"))
        blocks.append(Quote(hint.other.text))
    return Card(title, (*blocks, *_controls(proposal, hints, position)))


def _controls(
    proposal: MemoryVersion, hints: Sequence[Hint], position: int | None
) -> list[Controls]:
    this = f"{shown(proposal)}:{'' if position is None else position}"
    first = [
        Button("Approve", f"approve:{this}", "primary"),
        Button("Reject", f"reject:{this}", "danger"),
    ]
    if len(proposal.text) <= LONGEST_EDIT:
        first.append(Button("Edit", f"edit:{this}", prompt="Edit, then approve", prefilled=True))
    if proposal.scope.startswith("private/"):
        first.append(Button("Share…", f"share:{shown(proposal)}"))
    if position is not None:
        first.append(Button("Skip", f"queue:{position + 1}"))
    replacing = tuple(
        Button(
            "Replace it" if len(hints) == 1 else f"Replace ({number})",
            f"replace:{this}:{hint.other.version_id}",
        )
        for number, hint in enumerate(hints, 1)
        if hint.other.scope == proposal.scope
    )
    return [
        Controls(tuple(first)),
        *([Controls(replacing)] if replacing else []),
        lives("Approve", f"until:{this}"),
        Controls((Menu("Reject because…", f"because:{this}", tuple((r, r) for r in REASONS)),)),
    ]


def proposal_body(proposal: MemoryVersion, zone: str | None = None) -> list[Block]:
    """Everything that the hash covers, and why it was proposed."""
    until = f"valid until {moment(proposal.valid_until, zone)}" if proposal.valid_until else None
    kind, scope = say(f"kind_{proposal.kind}"), f"for {scope_name(proposal.scope)}"
    blocks: list[Block] = [Quote(proposal.text), Note(joined(kind, scope, until or "no end date"))]
    blocks += map(Text, cautions(proposal.outside, None))
    for old in proposal.replaces:
        if old == proposal.text:
            blocks.append(Text("The words are those already approved."))
        elif len(proposal.replaces) == 1 and (changes := marked(old, proposal.text)):
            blocks += [Text("What changes:"), Quote("\n".join(changes))]
        else:
            blocks += [Text("It replaces:"), Quote(old)]
    for label, text in {"Why:": proposal.reason, "The source says:": proposal.excerpt}.items():
        if text:
            blocks += [Text(label), Quote(text)]
    if proposal.anchor_path and proposal.anchor_blob:
        blocks.append(Note(f"About {proposal.anchor_path}, as of {proposal.anchor_blob[:10]}"))
    if proposal.url:
        blocks.append(Note(proposal.url, "Source:", proposal.url))
    return blocks


def outcome(proposal: MemoryVersion, zone: str | None = None) -> str:
    if proposal.decided_at:
        because = f": {proposal.rejected_because}" if proposal.rejected_because else ""
        when = moment(proposal.decided_at, zone)
        return f"{proposal.status.capitalize()} by {proposal.decided_by} on {when}{because}."
    if proposal.later_outcome:
        then = f"{proposal.later_outcome} by {proposal.later_decided_by}"
        return f"Outdated: it was changed, then {then}."
    return "Outdated: it has changed since, and the new version has its own card."


def changed_card(latest: MemoryVersion) -> Card:
    lead = "Nothing was decided: this is no longer what that card showed. It now reads:"
    tail = outcome(latest) if latest.decided_at else "Please decide on its own card."
    return Card(lead, (Text(lead), *proposal_body(latest), Text(tail)))


def waiting_card(count: int) -> Card:
    text = f"{count} more proposals came in. They are in your queue."
    return Card(text, (Text(text), Controls((Button("Review them", "queue:0", "primary"),))))


def queue_card(
    proposal: MemoryVersion | None, hints: Sequence[Hint], position: int, length: int
) -> Card:
    if proposal is None:
        return notice("Nothing is waiting for your decision.")
    card = proposal_card(proposal, hints, position=position)
    return Card(card.summary, (Note(f"Your queue: {position + 1} of {length}"), *card.blocks))


def proposed(proposal: MemoryVersion) -> Card:
    """What to tell whoever has just proposed it."""
    if proposal.status == "rejected":
        return notice(f"That was proposed before. {outcome(proposal)}")
    if proposal.status == "approved":
        return notice("Done. It is in use now.")
    return notice(f"Proposed for {scope_name(proposal.scope)}. It is used once it is approved.")
