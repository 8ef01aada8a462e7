"""The audit log as sentences."""

from collections import defaultdict
from datetime import datetime
from string import Formatter
from typing import Any

from scrubjay_bot.cards.format import role_name, scope_name
from scrubjay_bot.translations import later, moment, say
from scrubjay_storage.audit import Entry

# For a changed row the log holds the row as it became, not what changed.
_SENTENCES = {
    "people.insert": later("{actor} added {name}."),
    "people.update": later("{actor} changed {name}, who is now: {state}."),
    "identities.insert": later("{actor} linked an address ({route}) to {person}."),
    "identities.update": later("{actor} updated the {route} address of {person} ({status})."),
    "identities.delete": later("{actor} unlinked an address ({route}) from {person}."),
    "scopes.insert": later("{actor} made a place for what {readers} may read."),
    "scopes.update": later("{actor} changed the rules for {readers}, which are now: {rules}."),
    "grants.insert": later("{actor} made {person} {role} for {scope}."),
    "grants.update": later("{actor} made {person} {role} for {scope}."),
    "grants.delete": later("{actor} ended the grant that {person} had for {scope}."),
    "agents.insert": later("{actor} connected the agent {name}."),
    "agents.update": later("{actor} changed the token, owner or reach of the agent {name}."),
    "agents.delete": later("{actor} removed the agent {name}."),
    "assistant.connected": later("{person} signed an assistant in, as the agent {name}."),
    "assistant.disconnected": later("The assistant {name} was signed out."),
    "bindings.insert": later("{actor} bound the channel {channel} to {scope}."),
    "bindings.update": later("{actor} bound the channel {channel} to {scope}."),
    "bindings.delete": later("{actor} unbound the channel {channel}."),
    "followed_groups.insert": later("{actor} made everyone in {address} {role} for {scope}."),
    "followed_groups.update": later("{actor} made everyone in {address} {role} for {scope}."),
    "followed_groups.delete": later("{actor} stopped giving {scope} to everyone in {address}."),
    "followers.insert": later("{person} joined a followed channel or role."),
    "followers.delete": later("{person} left a followed channel or role."),
    "chain_steps.insert": later("{actor} put {someone} in the chain for {chain}."),
    "chain_steps.update": later("{actor} put {someone} in the chain for {chain}."),
    "chain_steps.delete": later("{actor} took {someone} out of the chain for {chain}."),
    "rotations.insert": later("{actor} set up the rotation {name}."),
    "rotations.update": later("{actor} changed the people or the turns of the rotation {name}."),
    "rotations.delete": later("{actor} removed the rotation {name}."),
    "overrides.insert": later("{actor} put {person} on call for {rotation} until {ends_at}."),
    "overrides.update": later("{actor} put {person} on call for {rotation} until {ends_at}."),
    "overrides.delete": later("{actor} ended the cover that {person} had for {rotation}."),
    "mutes.insert": later("{actor} muted {job} until {until}."),
    "mutes.update": later("{actor} muted {job} until {until}."),
    "mutes.delete": later("{actor} ended the maintenance window of {job}."),
    "heartbeat.set": later("{actor} set up the heartbeat {name}."),
    "heartbeat.new_url": later("{actor} replaced the URL of the heartbeat {name}."),
    "blocker.acknowledge": later("{actor} took the blocker {id}."),
    "blocker.snooze": later("{actor} put off the blocker {id}."),
    "blocker.reassign": later("{actor} passed on the blocker {id}."),
    "blocker.resolve": later("{actor} resolved the blocker {id}."),
    "auto_answers.insert": later("{actor} switched auto-answer on in the channel {channel}."),
    "auto_answers.delete": later("{actor} switched auto-answer off in the channel {channel}."),
    "capture.started": later("{actor} began keeping the channel {channel} for {scope}."),
    "capture.stopped": later("{actor} stopped keeping the channel {channel}."),
    "proposal.version": later("{actor} proposed a wording of the memory {id}."),
    "proposal.approved": later("{actor} approved the memory {id} (through {via})."),
    "proposal.rejected": later("{actor} rejected the memory {id} (through {via})."),
    "proposal.withdrawn": later("{actor} took back the proposal {id}."),
    "permission.allowed": later("{actor} allowed the call of the blocker {id} (through {via})."),
    "permission.denied": later("{actor} denied the call of the blocker {id}."),
    "memory.verify": later("{actor} verified the memory {id}."),
    "memory.retire": later("{actor} retired the memory {id}."),
    "memory.keep": later("{actor} kept the lesson {id}."),
    "memory.pin": later("{actor} pinned the memory {id}."),
    "memory.unpin": later("{actor} unpinned the memory {id}."),
    "memory.challenge": later("{actor} looked for evidence against the hypothesis {id}."),
    "memory.erased": later("{actor} erased the memory {id}."),
    "evidence.supporting": later("{actor} marked the evidence {id} as supporting."),
    "evidence.opposing": later("{actor} marked the evidence {id} as opposing."),
    "evidence.irrelevant": later("{actor} marked the evidence {id} as irrelevant."),
    "record.approved": later("{actor} approved the document {id} (through {via})."),
    "record.outdated": later("{actor} marked a part of the document {id} as outdated."),
    "record.restored": later("{actor} let all of the document {id} be quoted again."),
    "record.removed": later("{actor} removed the document {id}."),
    "record.erased": later("{actor} erased the document {id}."),
    "person.erased": later("{actor} erased person number {id}."),
    "scope.inspected": later("{actor} looked into what is for {scope}."),
    "source.official": later("{actor} changed which sources are official for {scope}."),
    "sync.set": later("{actor} set up the sync {name}."),
    "sync.hastened": later("{actor} started a run of the sync {name}."),
    "sync.removed": later("{actor} removed the sync {name}."),
}
_OTHER = later("{actor} did this: {action} ({details}).")


def audit_line(entry: Entry) -> str:
    detail = entry.detail
    values = defaultdict[str, object](lambda: say("(erased)"), detail)
    values |= {"actor": _actor(entry.actor), "action": entry.action}
    values["details"] = ", ".join(f"{name} {value}" for name, value in sorted(detail.items()))
    values["someone"] = detail.get("person") or detail.get("channel") or values["rotation"]
    values["job"] = detail.get("heartbeat") or values["agent"]
    values["chain"] = detail.get("agent") or scope_name(detail.get("scope", "system"))
    for name in {"until", "ends_at"} & detail.keys():
        values[name] = moment(datetime.fromisoformat(detail[name]))
    if "scope" in detail:
        values["scope"] = scope_name(detail["scope"])
    if "role" in detail:
        values["role"] = role_name(detail["role"])
    if entry.action.startswith("scopes."):
        values |= {"readers": scope_name(detail.get("name", "")), "rules": _rules(detail)}
    if entry.action == "people.update":
        values["state"] = _state(detail)
    form = _SENTENCES.get(entry.action, _OTHER)
    blanks = {name: values[name] for _, name, *_ in Formatter().parse(form) if name}
    return f"{entry.id}. {moment(entry.at)}: {say(form, **blanks)}"


def _actor(actor: str) -> str:
    """An entry that no person made bears the name of a process."""
    if actor == "the operator":
        return say("The operator")
    return "Scrubjay" if actor in ("the gateway", "the worker", "the api", "the owner") else actor


def _state(person: dict[str, Any]) -> str:
    role = "admin" if person.get("admin") else "guest" if person.get("guest") else "member"
    facts = [say("deactivated") if person.get("deactivated_at") else role_name(role)]
    if until := person.get("away_until"):
        facts.append(say("away until {day}", day=moment(datetime.fromisoformat(until))))
    if start := person.get("quiet_from"):
        facts.append(
            say("quiet from {start} to {end}", start=start[:5], end=person["quiet_until"][:5])
        )
    return ", ".join([*facts, *filter(None, [person.get("time_zone")])])


def _rules(scope: dict[str, Any]) -> str:
    rules = {
        "second_person": say("a second person approves"),
        "approved_only": say("only approved text is quoted"),
        "review_channel": say("cards go to a channel"),
        "may_leave": say("a hosted language model may read it"),
    }
    return ", ".join(words for rule, words in rules.items() if scope.get(rule)) or say("none")
