"""Commands to ask and decide."""

from typing import Annotated

import typer

from scrubjay_bot.actions import validators
from scrubjay_bot.cards.plain import as_text
from scrubjay_bot.cli.common import As, acting_as, remark, tell
from scrubjay_bot.settings import load_settings
from scrubjay_storage.errors import Conflict
from scrubjay_storage.proposals import Verdict

commands = typer.Typer()

_Id = Annotated[str, typer.Argument(metavar="ID")]
_Hash = Annotated[str, typer.Option("--sha256", help="The hash of the version you have read.")]


@commands.command()
def ask(
    question: str,
    person: As,
    scope: Annotated[str | None, typer.Option(help="Search only this scope and system.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="As POST /v1/ask replies.")] = False,
    earlier: Annotated[
        list[str] | None, typer.Option(help="An earlier question that this follows on from.")
    ] = None,
    explain: Annotated[
        bool, typer.Option("--explain", help="Show what was gathered, and why the reader chose so.")
    ] = False,
) -> None:
    """Ask as a person would in a DM."""
    from scrubjay_bot.actions.questions import Answerer
    from scrubjay_bot.answer import Question
    from scrubjay_bot.api.schemas import AskReply

    with acting_as(person) as reader:
        answerer = Answerer.of(load_settings())
        asked = Question(question, tuple(earlier or ()))
        found = answerer.ask(reader, asked, scope and validators.scope(scope))
    if explain:
        # Beside JSON, standard output stays JSON alone.
        (remark if as_json else tell)("\n".join([*found.explanation, ""]))
    reply = AskReply.of(found)
    print(reply.model_dump_json(indent=2) if as_json else reply.text)


@commands.command()
def proposals(person: As) -> None:
    """Show the waiting proposals that a person may read."""
    from scrubjay_bot.actions import review
    from scrubjay_bot.cards.proposals import proposal_card

    with acting_as(person) as reader:
        waiting = review.pending(reader)
    for proposal in waiting:
        tell(f"{as_text(proposal_card(proposal))}\n{proposal.id} --sha256 {proposal.sha256}\n")
    tell(f"{len(waiting)} waiting.")


@commands.command()
def approve(memory: _Id, person: As, sha256: _Hash) -> None:
    """Approve a proposal. Recorded as made through the command line."""
    _decide(memory, person, sha256, "approved")


@commands.command()
def reject(
    memory: _Id,
    person: As,
    sha256: _Hash,
    because: Annotated[str | None, typer.Option(help="For the agent to read.")] = None,
) -> None:
    """Reject a proposal. Recorded as made through the command line."""
    _decide(memory, person, sha256, "rejected", because)


def _decide(
    memory: str, person: str, sha256: str, verdict: Verdict, because: str | None = None
) -> None:
    from scrubjay_bot.actions import review
    from scrubjay_bot.cards.proposals import outcome

    with acting_as(person) as reader:
        if load_settings().cli_decisions:
            reader = reader.deciding_by_cli()
        decision = review.decide(reader, memory, sha256.strip().lower(), verdict, because)
    if decision.outcome == "outdated":
        raise Conflict(
            "Nothing was decided: that is not the hash of the latest version. "
            f"Read it with: scrubjay proposals --as {person}"
        )
    if decision.outcome == "second":
        raise Conflict("This scope needs someone other than the author to approve.")
    if decision.outcome == "already":
        raise Conflict(f"This had been decided already. {outcome(decision.latest)}")
    tell(outcome(decision.latest))
