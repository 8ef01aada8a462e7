"""`scrubjay audit` and `scrubjay inspect`"""

import json
from dataclasses import asdict
from typing import Annotated

import typer

from scrubjay_bot.cli.common import As, acting_as, operating, tell
from scrubjay_bot.settings import load_settings

commands = typer.Typer()


@commands.command()
def audit(
    limit: Annotated[int, typer.Option(min=1, max=100_000)] = 50,
    before: Annotated[int | None, typer.Option(help="Only entries older than this number.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="One JSON object a line.")] = False,
) -> None:
    """Show the audit log, newest first."""
    from scrubjay_bot.actions import audit as audit_actions
    from scrubjay_bot.cards.audit import audit_line

    with operating() as database:
        for entry in audit_actions.entries(database, before, limit):
            tell(json.dumps(asdict(entry), default=str) if as_json else audit_line(entry))


@commands.command()
def inspect(scope: str, question: str, name: As) -> None:
    """As an admin, ask within anyone's private or channel scope. The audit log records it."""
    from scrubjay_bot.actions import audit as audit_actions
    from scrubjay_bot.actions.questions import Answerer
    from scrubjay_bot.cards.answers import answer_text

    with acting_as(name) as admin:
        found = audit_actions.inspect(admin, Answerer.of(load_settings()), scope, question)
    tell(answer_text(found))
