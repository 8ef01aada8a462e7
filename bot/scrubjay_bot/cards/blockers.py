"""A blocker, and lists of them, as the people in a chain see them."""

from collections import Counter
from collections.abc import Sequence

from scrubjay_bot.cards import permissions
from scrubjay_bot.cards.card import (
    Block,
    Button,
    Card,
    Controls,
    Heading,
    Note,
    PersonPicker,
    Quote,
    Text,
    notice,
)
from scrubjay_bot.cards.format import joined, opener, rows, scope_name, shortened
from scrubjay_bot.cards.memories import quoted
from scrubjay_bot.cards.timelines import earlier, is_abridged, timeline
from scrubjay_bot.translations import later, moment, say, say_count, translated
from scrubjay_storage.blockers import Blocker, Move
from scrubjay_storage.errors import Invalid

SNOOZES = {later("Snooze 1 hour"): 3600, later("Snooze 1 day"): 86400}
_STATES = {
    "open": later("open"),
    "acknowledged": later("acknowledged"),
    "snoozed": later("snoozed"),
    "resolved": later("resolved"),
}
_LISTED = 10


def blocker_card(blocker: Blocker, *, whole: bool = False) -> Card:
    """With `whole`, the timeline is not cut to its latest entries."""
    title = _title(blocker)
    # Scrubjay's own troubles, and what it says of a silent job, were worded in English.
    summary = blocker.summary and translated(blocker.summary)
    blocks: list[Block] = [Heading(title)]
    if summary is None:
        blocks.append(Text(say("The details are not shown here.")))
    elif blocker.permission:
        blocks += [Quote(summary), *permissions.request(blocker, blocker.permission)]
    else:
        blocks += [
            Quote(text) for text in (summary, blocker.detail and translated(blocker.detail)) if text
        ]
    if blocker.options and blocker.status != "resolved" and not blocker.permission:
        ways = (f"{number}. {way}" for number, way in enumerate(blocker.options, 1))
        blocks += [Text(say("It suggests these ways out:")), Quote("\n".join(ways))]
    if blocker.advice:
        blocks += [Text(say("This from the team's memory may help:")), *quoted(blocker.advice)]
    blocks += earlier(blocker)
    facts = joined(
        say("Owner: {name}", name=blocker.owner) if blocker.owner else None,
        blocker.scope and scope_name(blocker.scope),
        say("since {time}", time=moment(blocker.raised_at)),
        say("reported {count} times", count=blocker.count) if blocker.count > 1 else None,
    )
    blocks += [Note(facts), *timeline(blocker, whole=whole), *_state(blocker)]
    blocks += _controls(blocker, abridged=not whole and is_abridged(blocker))
    return Card(shortened(f"{title}: {summary}" if summary else title, 150), tuple(blocks))


def timeline_card(blocker: Blocker) -> Card:
    line = shortened(one_line(blocker), 150)
    return Card(line, (Heading(line), *timeline(blocker, whole=True)))


def _title(blocker: Blocker) -> str:
    if blocker.status == "resolved":
        return say("Resolved: {agent}", agent=blocker.agent or "Scrubjay")
    if blocker.permission:
        title = say("{agent} asks for permission", agent=blocker.agent)
    elif blocker.written_down:
        title = say("{agent} wrote a note that says it is stuck", agent=blocker.agent)
    elif blocker.agent:
        title = say("{agent} is stuck", agent=blocker.agent)
    else:
        title = say("Scrubjay needs attention")
    return say("Urgent: {title}", title=title) if blocker.urgent else title


def _state(blocker: Blocker) -> list[Block]:
    name = blocker.holder
    if blocker.due_at is None and blocker.permission:
        return permissions.outcome(blocker, blocker.permission)
    if blocker.due_at is None:
        form = (
            later("Resolved by {name} on {time}.")
            if name
            else later("It recovered by itself on {time}.")
        )
        note = blocker.resolved_note and (
            blocker.resolved_note if name else translated(blocker.resolved_note)
        )
        fix = [Quote(text) for text in (blocker.resolved_option, note) if text]
        return [
            Text(say(form, name=name, time=moment(blocker.resolved_at or blocker.raised_at))),
            *fix,
        ]
    if blocker.held == "muted":
        form = later("Muted for maintenance until {time}.")
    elif blocker.held == "flapping":
        form = later("It recovered, and is failing again. Nobody is pinged unless it lasts.")
    elif blocker.status == "acknowledged":
        form = later("Acknowledged by {name}. If unresolved, it comes back {time}.")
    elif blocker.status == "snoozed":
        form = later("Snoozed by {name} until {time}.")
    elif name and blocker.step == 0:
        form = later("Waiting for {name} to take it.")
    elif blocker.unreached:
        form = later("Nobody has taken it yet. I could not reach {name}.")
        name = ", ".join(blocker.unreached)
    else:
        form = later("Nobody has taken it yet.")
    due = moment(blocker.due_at)
    then = say("Next: {name}, on {time}.", name=blocker.told_next or say("the admins"), time=due)
    # The sentence before has said as much of whoever has taken it.
    known = blocker.status != "open" and blocker.told_next == blocker.holder and not blocker.held
    return [
        Text(say(form, name=name, time=due) + ("" if known or not blocker.timeline else f" {then}"))
    ]


def _controls(blocker: Blocker, *, abridged: bool) -> list[Controls]:
    history = [Button(say("Add a note"), f"note:{blocker.id}", prompt=say("A note for the others"))]
    history += [Button(say("Whole timeline"), f"timeline:{blocker.id}")] if abridged else []
    if blocker.status == "resolved":
        fixed = blocker.holder and (blocker.resolved_option or blocker.resolved_note)
        label = say("Propose as a lesson for everyone")
        if blocker.scope and blocker.scope != "system":
            label = say("Propose as a lesson for {scope}", scope=scope_name(blocker.scope))
        lesson = Button(shortened(label, 75), f"lesson:{blocker.id}")
        teaches = fixed and not (blocker.has_lesson or blocker.permission)
        return rows([*([lesson] if teaches else []), *history])
    ways = [
        Button(shortened(way, 60), f"way:{blocker.id}:{index}")
        for index, way in enumerate(blocker.options)
    ]
    moves = [
        Button(say("Acknowledge"), f"ack:{blocker.id}", "primary"),
        Button(
            say("Resolve"),
            f"resolve:{blocker.id}",
            prompt=say("What fixed it? The agent reads this."),
        ),
        *(Button(say(name), f"snooze:{blocker.id}:{s}") for name, s in SNOOZES.items()),
    ]
    if blocker.permission and (ways := permissions.choices(blocker)):
        moves[:2] = [Button(say("Acknowledge"), f"ack:{blocker.id}")]
    if blocker.status == "acknowledged":
        del moves[0]
    reassign = Controls((PersonPicker(say("Reassign"), f"reassign:{blocker.id}"),))
    return [*rows(ways), *rows(moves), *rows(history), reassign]


def move_of(action: str, note: str) -> Move:
    """What one of the buttons above means."""
    match action.split(":"):
        case ["ack" | "ackall", _]:
            return Move("acknowledge")
        case ["resolve", _]:
            return Move("resolve", note=note)
        case ["note", _]:
            return Move("note", note=note)
        case ["way", _, option] if option.isdecimal():
            return Move("resolve", option=int(option[:9]), note=note)
        case ["snooze", _, seconds] if seconds.isdecimal():
            return Move("snooze", seconds=int(seconds[:9]))
    raise Invalid("I don't know what that button does.")


def digest_card(delivery: str, blockers: Sequence[Blocker], *, whole: bool) -> Card:
    """With `whole`, for routes that have room, every blocker is listed in full."""
    title = say_count("{count} more blocker", "{count} more blockers", len(blockers))
    if urgent := sum(b.urgent and b.status != "resolved" for b in blockers):
        title += ", " + say("{count} urgent", count=urgent)
    states = Counter(blocker.status for blocker in blockers)
    blocks: list[Block] = [
        Heading(title),
        Text(joined(*(f"{count} {say(_STATES[state])}" for state, count in states.items()))),
    ]
    buttons = (
        [Button(say("Acknowledge all"), f"ackall:{delivery}", "primary")] if states["open"] else []
    )
    if whole:
        blocks += [Quote(f"[{b.id}] {one_line(b)}") for b in blockers]
        return Card(title, (*blocks, *rows(buttons)))
    buttons.append(Button(say("Show my blockers"), "blockers"))
    lines, openers = listing([b for b in blockers if b.status != "resolved"])
    return Card(title, (*blocks, *lines, *openers, *rows(buttons)))


def list_card(blockers: Sequence[Blocker]) -> Card:
    if not blockers:
        return notice(say("You have no unresolved blockers."))
    lines, openers = listing(blockers)
    title = say("Your unresolved blockers: {count}", count=len(blockers))
    return Card(title, (Heading(title), *lines, *openers))


def listing(blockers: Sequence[Blocker]) -> tuple[list[Block], list[Controls]]:
    first = list(enumerate(blockers[:_LISTED], 1))
    lines = [f"{n}. {shortened(one_line(b), 160)} ({say(_STATES[b.status])})" for n, b in first]
    blocks: list[Block] = [Quote("\n".join(lines))] if lines else []
    if rest := len(blockers) - len(first):
        blocks.append(Note(say("And {count} more, which move up as these are taken.", count=rest)))
    return blocks, rows([opener(n, f"show:{b.id}") for n, b in first])


def one_line(blocker: Blocker) -> str:
    agent = blocker.agent or "Scrubjay"
    if blocker.summary is None:
        return say("{agent} is stuck", agent=agent)
    return f"{agent}: {translated(blocker.summary)}"
