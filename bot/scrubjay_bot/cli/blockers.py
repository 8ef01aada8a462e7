"""Commands for chains and blockers."""

from typing import Annotated

import typer

from scrubjay_bot.actions import blockers as blocker_actions
from scrubjay_bot.actions import chains, people, validators
from scrubjay_bot.cards.format import shortened
from scrubjay_bot.cli.common import As, acting_as, group, operating, remark, table, tell
from scrubjay_bot.settings import load_settings
from scrubjay_storage.blockers import Move
from scrubjay_storage.chains import all_steps

commands = typer.Typer()
chain = group(commands, "chain", "Who is told of a blocker, and how soon the next person is.")

_Id = Annotated[str, typer.Argument(metavar="ID")]
_Target = Annotated[str, typer.Argument(help="An agent, a scope, or `default` for the team.")]


@chain.command("set")
def set_chain(
    target: _Target,
    steps: Annotated[
        list[str], typer.Argument(help="Such as alice:15m @ops:1h slack#C024BE91L:1h")
    ],
    with_content: Annotated[
        bool, typer.Option("--with-content", help="Let its channels show a blocker's words.")
    ] = False,
) -> None:
    """Tell each in turn until one acknowledges. The admins always come last."""
    with operating() as database:
        chains.set_chain(database, target, steps, with_content=with_content)
    tell(f"{target}: {', '.join(steps)}, then the admins.")


@chain.command()
def clear(target: _Target) -> None:
    """Remove a chain."""
    with operating() as database:
        chains.set_chain(database, target, [])
    tell(f"{target} has no chain of its own now.")


@chain.command("list")
def list_chains() -> None:
    """Every chain that has been set."""
    with operating() as database, database.managing() as tx:
        rows = [[step.chain, step.told, str(step.wait)] for step in all_steps(tx)]
    table(["chain", "tells", "then waits"], rows)


@commands.command()
def drill(agent: str) -> None:
    """Send a test blocker down an agent's chain."""
    with operating() as database:
        tell(chains.drill(database, agent))
    remark(
        "It climbs until someone takes it. `scrubjay doctor` then names whom it failed to reach."
    )


@commands.command()
def blockers(person: As) -> None:
    """The unresolved blockers that a person owns or was told of."""
    with acting_as(person) as reader:
        found = blocker_actions.unresolved(reader)
    rows = [[b.id, b.status, b.agent or "Scrubjay", shortened(b.summary or "", 200)] for b in found]
    table(["id", "status", "agent", "summary"], rows)
    for asking in (b for b in found if b.permission and b.detail):
        tell(
            f"\n{asking.id} asks for this call. Resolve it with --option 1 to allow it once, or 2:"
        )
        tell(asking.detail or "")


@commands.command()
def ack(blocker: _Id, person: As) -> None:
    """Take a blocker, which stops it climbing."""
    with acting_as(person) as reader:
        blocker_actions.act(reader, blocker, Move("acknowledge"))
    tell("Acknowledged.")


@commands.command()
def snooze(
    blocker: _Id,
    person: As,
    length: Annotated[str, typer.Option("--for", help="Such as 30m or 2d; at most 7d.")] = "1h",
) -> None:
    """Take a blocker, and be told of it again later."""
    seconds = int(validators.duration(length, most_days=7).total_seconds())
    with acting_as(person) as reader:
        blocker_actions.act(reader, blocker, Move("snooze", seconds=seconds))
    tell(f"Snoozed for {length}.")


@commands.command()
def reassign(blocker: _Id, to: str, person: As) -> None:
    """Give a blocker a new owner, who is told at once."""
    with acting_as(person) as reader:
        heir = people.named(reader.database, to)
        blocker_actions.act(reader, blocker, Move("reassign", person=heir.id))
    tell(f"Reassigned to {heir.name}.")


@commands.command()
def note(blocker: _Id, text: str, person: As) -> None:
    """Add a note to a blocker's timeline, for the others in its chain."""
    with acting_as(person) as reader:
        blocker_actions.act(reader, blocker, Move("note", note=text))
    tell("Noted.")


@commands.command()
def resolve(
    blocker: _Id,
    person: As,
    option: Annotated[int | None, typer.Option(min=1, help="The way out, counted from 1.")] = None,
    note: Annotated[str | None, typer.Option(help="For the agent to read.")] = None,
) -> None:
    """Resolve a blocker."""
    with acting_as(person) as reader:
        if load_settings().cli_decisions:
            reader = reader.deciding_by_cli()
        blocker_actions.act(
            reader, blocker, Move("resolve", option=option and option - 1, note=note)
        )
    tell("Resolved.")
