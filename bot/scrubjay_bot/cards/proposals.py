"""A proposal, as its approver sees it."""

from collections.abc import Sequence

from scrubjay_bot.cards.answers import cautions, led_by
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
from scrubjay_bot.cards.format import joined, kind_name, scope_name
from scrubjay_bot.text.diff import marked
from scrubjay_bot.text.markdown import readable
from scrubjay_bot.translations import later, moment, say, say_count, stored, translated
from scrubjay_storage.proposals import Hint, MemoryVersion, OfficialHint

REASONS = (
    stored("Not true"),
    stored("Already known"),
    stored("Not worth keeping"),
    stored("For the wrong people"),
    stored("Too vague"),
)
_WITHDRAWN = stored("Taken back by its proposer")
LIVES = {
    later("a day"): 1,
    later("a week"): 7,
    later("a month"): 30,
    later("three months"): 91,
    later("a year"): 365,
    later("good"): 0,
}


def shown(proposal: MemoryVersion) -> str:
    """How a button names the exact version on its card."""
    return f"{proposal.id}:{proposal.sha256[:24]}"


def lives(form: str, action: str) -> Controls:
    """`form` has the blank `time`."""
    options = tuple((say(form, time=say(name)), str(days)) for name, days in LIVES.items())
    return Controls((Menu(say(form, time="").rstrip() + "…", action, options),))


def proposal_title(proposal: MemoryVersion) -> str:
    if proposal.replaces:
        return say("{name} proposes a change", name=proposal.proposed_by)
    return say("{name} proposes a memory", name=proposal.proposed_by)


def proposal_card(
    proposal: MemoryVersion,
    hints: Sequence[Hint] = (),
    official_hints: Sequence[OfficialHint] = (),
    *,
    changed_to: MemoryVersion | None = None,
    reminder: bool = False,
    position: int | None = None,
) -> Card:
    """With `position`, it is shown as part of the queue, and each click leads to the next."""
    if proposal.erased:
        return notice(say("An admin has erased this proposal."))
    title = proposal_title(proposal)
    if proposal.status == "outdated" and changed_to:
        ending = f"{say('It was changed, and now reads as above.')} {outcome(changed_to)}"
        return Card(ending, (Heading(title), *proposal_body(changed_to), Text(ending)))
    if proposal.status != "pending" or proposal.expired:
        ending = outcome(proposal)
        return Card(ending, (Heading(title), *proposal_body(proposal), Text(ending)))

    title = say("Still waiting: {title}", title=title) if reminder else title
    # A text that it replaces anyway needs no hint.
    hints = [hint for hint in hints if hint.other.text not in proposal.replaces]
    blocks = [Heading(title), *proposal_body(proposal), *hinted(hints, official_hints)]
    return Card(title, (*blocks, *_controls(proposal, hints, position)))


def hinted(hints: Sequence[Hint], official_hints: Sequence[OfficialHint]) -> list[Block]:
    blocks: list[Block] = []
    for source in official_hints:
        blocks += [
            Text(say("It seems to contradict an official source:")),
            Quote(readable(source.text)),
            led_by(source.source, source.url),
        ]
    for number, hint in enumerate(hints, 1):
        form = (
            later("It seems to repeat this approved {kind} for {scope}:")
            if hint.relation == "duplicate"
            else later("It seems to contradict this approved {kind} for {scope}:")
        )
        lead = say(
            form, kind=kind_name(hint.other.kind).lower(), scope=scope_name(hint.other.scope)
        )
        blocks += [Text(f"({number}) {lead}" if len(hints) > 1 else lead), Quote(hint.other.text)]
    return blocks


def _controls(
    proposal: MemoryVersion, hints: Sequence[Hint], position: int | None
) -> list[Controls]:
    this = f"{shown(proposal)}:{'' if position is None else position}"
    first = [
        Button(say("Approve"), f"approve:{this}", "primary"),
        Button(say("Reject"), f"reject:{this}", "danger"),
    ]
    if len(proposal.text) <= LONGEST_EDIT:
        prompt = say("Edit, then approve")
        first.append(Button(say("Edit"), f"edit:{this}", prompt=prompt, prefilled=True))
    if proposal.scope.startswith("private/"):
        first.append(Button(say("Share…"), f"share:{shown(proposal)}"))
    if position is not None:
        first.append(Button(say("Skip"), f"queue:{position + 1}"))
    replacing = tuple(
        Button(
            say("Replace it") if len(hints) == 1 else say("Replace ({number})", number=number),
            f"replace:{this}:{hint.other.version_id}",
        )
        for number, hint in enumerate(hints, 1)
        if hint.other.scope == proposal.scope
    )
    reasons = tuple((say(reason), reason) for reason in REASONS)
    return [
        Controls(tuple(first)),
        *([Controls(replacing)] if replacing else []),
        lives(later("Approve for {time}"), f"until:{this}"),
        Controls((Menu(say("Reject because…"), f"because:{this}", reasons),)),
    ]


def proposal_body(proposal: MemoryVersion) -> list[Block]:
    """Everything that the hash covers, and why it was proposed."""
    ends = proposal.valid_until
    until = say("valid until {day}", day=moment(ends)) if ends else say("no end date")
    scope = say("for {scope}", scope=scope_name(proposal.scope))
    blocks: list[Block] = [
        Quote(proposal.text),
        Note(joined(kind_name(proposal.kind), scope, until)),
    ]
    blocks += map(Text, cautions(proposal.outside, None))
    for old in proposal.replaces:
        if old == proposal.text:
            blocks.append(Text(say("The words are those already approved.")))
        elif len(proposal.replaces) == 1 and (changes := marked(old, proposal.text)):
            blocks += [Text(say("What changes:")), Quote("\n".join(changes))]
        else:
            blocks += [Text(say("It replaces:")), Quote(old)]
    if proposal.reason:
        blocks += [Text(say("Why:")), Quote(translated(proposal.reason))]
    if proposal.excerpt:
        blocks += [Text(say("The source says:")), Quote(proposal.excerpt)]
    if proposal.anchor_path and proposal.anchor_blob:
        path, blob = proposal.anchor_path, proposal.anchor_blob[:10]
        blocks.append(Note(say("About {path}, as of {version}", path=path, version=blob)))
    if proposal.url:
        blocks.append(Note(proposal.url, say("Source:"), proposal.url))
    return blocks


def outcome(proposal: MemoryVersion) -> str:
    if proposal.decided_at:
        if proposal.rejected_because == _WITHDRAWN:
            return f"{translated(_WITHDRAWN)}."
        because = f": {translated(proposal.rejected_because)}" if proposal.rejected_because else ""
        form = (
            later("Approved by {name} on {day}")
            if proposal.status == "approved"
            else later("Rejected by {name} on {day}")
        )
        return say(form, name=proposal.decided_by, day=moment(proposal.decided_at)) + f"{because}."
    if proposal.status == "pending" and proposal.valid_until:
        return say("It expired on {day}, before anyone decided.", day=moment(proposal.valid_until))
    return say("Outdated: it has changed since, and the new version has its own card.")


def changed_card(latest: MemoryVersion) -> Card:
    lead = say("Nothing was decided: this is no longer what that card showed. It now reads:")
    tail = outcome(latest) if latest.decided_at else say("Please decide on its own card.")
    return Card(lead, (Text(lead), *proposal_body(latest), Text(tail)))


def waiting_card(count: int) -> Card:
    text = say_count(
        "{count} more proposal came in. It is in your queue.",
        "{count} more proposals came in. They are in your queue.",
        count,
    )
    return Card(text, (Text(text), Controls((Button(say("Review them"), "queue:0", "primary"),))))


def proposed(proposal: MemoryVersion) -> Card:
    """What to tell whoever has just proposed it."""
    if proposal.status == "rejected":
        return notice(f"{say('That was proposed before.')} {outcome(proposal)}")
    if proposal.status == "approved":
        return notice(say("Done. It is in use now."))
    scope = scope_name(proposal.scope)
    return notice(say("Proposed for {scope}. It is used once it is approved.", scope=scope))
