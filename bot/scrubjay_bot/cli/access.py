"""Commands for scopes, grants, channels and agents."""

from enum import StrEnum
from typing import Annotated

import typer

from scrubjay_bot.actions import agents as agent_actions
from scrubjay_bot.actions import scopes as scope_actions
from scrubjay_bot.cli.common import group, operating, remark, table, tell
from scrubjay_storage import directory

commands = typer.Typer()
scopes = group(commands, "scope", "Scopes, and the channels tied to them.")
agents = group(commands, "agent", "Programs that ask, propose and report blockers.")

_Channel = Annotated[str, typer.Argument(help="Such as slack#C024BE91L or discord#1234567890.")]
_Group = Annotated[str, typer.Argument(help="A channel, or a role such as discord@1234567890.")]


class Rule(StrEnum):
    SECOND_PERSON = "second-person"
    APPROVED_ONLY = "approved-only"


class Switch(StrEnum):
    ON = "on"
    OFF = "off"


class GrantRole(StrEnum):
    READER = "reader"
    CONTRIBUTOR = "contributor"
    APPROVER = "approver"


class Leaving(StrEnum):
    ALLOW = "allow"
    FORBID = "forbid"


@commands.command()
def grant(
    name: str, scope: str, role: Annotated[GrantRole, typer.Option()] = GrantRole.READER
) -> None:
    """Give a person a role in a scope, in place of any they had there."""
    with operating() as database:
        warning = scope_actions.opened_to_guest(database, name, scope)
        scope_actions.grant(database, name, scope, role.value)
    if warning:
        remark(warning)
    tell(f"{name} is now {role} in {scope}.")


@commands.command()
def revoke(name: str, scope: str) -> None:
    """Take a grant away, from the next question on."""
    with operating() as database:
        scope_actions.revoke(database, name, scope)
    tell(f"Revoked {name}'s grant on {scope}.")


@scopes.command("add")
def add_scope(name: str) -> None:
    """Add team/NAME, client/NAME or project/NAME."""
    with operating() as database:
        tell(
            f"Added {name}."
            if scope_actions.add_scope(database, name)
            else f"{name} exists already."
        )


@scopes.command("list")
def list_scopes() -> None:
    """Every shared scope."""
    with operating() as database, database.managing() as tx:
        rows = [
            [
                scope.name,
                scope.review_channel or "",
                " ".join(scope.bound_channels),
                Leaving.ALLOW if scope.may_leave else Leaving.FORBID,
            ]
            for scope in directory.scopes(tx)
        ]
    table(["scope", "review channel", "bound channels", "outside llm"], rows)


@scopes.command()
def review(scope: str, channel: _Channel) -> None:
    """Send a scope's cards to a channel; `off` sends them by DM again."""
    with operating() as database:
        scope_actions.set_review_channel(database, scope, None if channel == "off" else channel)
    tell(f"Cards for {scope} go " + ("by DM." if channel == "off" else f"to {channel}."))


@scopes.command()
def outside_llm(scope: str, rule: Leaving) -> None:
    """Allow or forbid sending a scope's words to a language model that is not on this server."""
    with operating() as database:
        scope_actions.set_may_leave(database, scope, rule is Leaving.ALLOW)
    tell(f"{scope} {'may go' if rule is Leaving.ALLOW else 'never goes'} to an outside model.")


@scopes.command("set")
def set_rule(scope: str, rule: Rule, state: Switch) -> None:
    """Require a second person to approve, or answer from approved material only."""
    with operating() as database:
        scope_actions.set_rule(database, scope, rule.value, state is Switch.ON)
    tell(f"{scope}: {rule} is {state}.")


@scopes.command()
def follow(
    scope: str, group: _Group, role: Annotated[GrantRole, typer.Option()] = GrantRole.READER
) -> None:
    """Give a scope to the members of a private channel or a Discord role, while they are."""
    with operating() as database:
        scope_actions.follow(database, scope, group, role.value)
    tell(f"{scope} follows {group}, within a minute.")


@scopes.command()
def unfollow(scope: str, group: _Group) -> None:
    """Undo `follow`."""
    with operating() as database:
        scope_actions.follow(database, scope, group, None)
    tell(f"{scope} no longer follows {group}.")


@scopes.command()
def bind(scope: str, channel: _Channel) -> None:
    """Make questions in a channel search only this scope and system."""
    with operating() as database:
        scope_actions.bind(database, channel, scope)
    tell(f"{channel} is bound to {scope}.")


@scopes.command()
def unbind(channel: _Channel) -> None:
    """Undo `bind`."""
    with operating() as database:
        scope_actions.unbind(database, channel)
    tell(f"{channel} is no longer bound.")


@agents.command("add")
def add_agent(
    name: str,
    owner: Annotated[str, typer.Option(metavar="PERSON", help="Hears first when it is stuck.")],
    scope: Annotated[
        list[str] | None, typer.Option(help="Narrow it to these of its owner's scopes.")
    ] = None,
) -> None:
    """Add an agent. Prints its token, which is never shown again."""
    with operating() as database:
        tell(agent_actions.add_agent(database, name, owner, scope or ()))


@agents.command()
def rotate(name: str) -> None:
    """Print a new token. The old one stops working at once."""
    with operating() as database:
        tell(agent_actions.rotate_token(database, name))


@agents.command("revoke")
def revoke_token(name: str) -> None:
    """Stop its token working. `rotate` gives it a new one."""
    with operating() as database:
        agent_actions.rotate_token(database, name)
    tell(f"The token of {name} no longer works.")


@agents.command()
def narrow(name: str, scopes: Annotated[list[str] | None, typer.Argument()] = None) -> None:
    """Limit it to these of its owner's scopes; with none, lift the limit."""
    with operating() as database:
        agent_actions.narrow(database, name, scopes or ())
    tell(f"{name} reaches {', '.join(scopes) if scopes else 'all that its owner was granted'}.")


@agents.command("open")
def open_scope(name: str, scope: str) -> None:
    """Let it record conversations into a shared scope that its owner contributes to."""
    with operating() as database:
        agent_actions.set_open(database, name, scope, True)
    tell(f"{name} may record into {scope}.")


@agents.command("close")
def close_scope(name: str, scope: str) -> None:
    """Undo `open`."""
    with operating() as database:
        agent_actions.set_open(database, name, scope, False)
    tell(f"{name} may no longer record into {scope}.")


@agents.command("list")
def list_agents() -> None:
    """Every agent and its owner."""
    with operating() as database, database.managing() as tx:
        rows = [[a.name, a.owner, " ".join(a.only_scopes or ())] for a in directory.agents(tx)]
    table(["agent", "owner", "narrowed to"], rows)
