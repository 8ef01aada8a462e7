"""An admin managing people, scopes and grants from chat."""

from scrubjay_bot.actions import audit as audit_actions
from scrubjay_bot.actions import errands, people, scopes
from scrubjay_bot.cards.answers import answer_card
from scrubjay_bot.cards.card import Card, Heading, Quote, notice
from scrubjay_bot.cards.format import first_lines, joined, scope_tag
from scrubjay_bot.cards.memories import confirm_card
from scrubjay_bot.chat.attempt import ReplyAttempt
from scrubjay_storage import directory, identity
from scrubjay_storage.database import Actor
from scrubjay_storage.errors import Forbidden, Invalid, NotFound
from scrubjay_storage.people import Person

_LISTED = 200


def as_admin(attempt: ReplyAttempt) -> Actor:
    """The database would refuse too, but without saying why."""
    with attempt.person.transaction() as tx:
        if not identity.is_admin(tx):
            raise Forbidden("Only an admin may do that.")
    return attempt.person


def _who(attempt: ReplyAttempt, written: str) -> Person:
    """By a mention's account or handle, or by the name that `people` lists."""
    name, platform = written.strip('"“”„').removeprefix("@"), attempt.roster.platform
    if not (found := people.by_account_or_name(as_admin(attempt), platform, name)):
        raise NotFound(f'I know nobody called "{written}". Say "people" to see their names.')
    return found


def here(attempt: ReplyAttempt) -> str:
    if attempt.event.kind == "dm":
        raise Invalid("Say that in the channel that it is about.")
    return attempt.event.place.channel


def _here(attempt: ReplyAttempt) -> str:
    return f"{attempt.roster.platform}#{here(attempt)}"


def show_list(attempt: ReplyAttempt, title: str, lines: list[str]) -> None:
    attempt.tell(Card(title, (Heading(title), Quote(first_lines(lines, _LISTED) or "None."))))


def list_people(attempt: ReplyAttempt) -> None:
    lines = [
        joined(p.name, "admin" if p.admin else p.membership, *(f"{s} ({r})" for s, r in p.grants))
        for p in people.everyone(as_admin(attempt))
        if p.membership != "gone"
    ]
    show_list(attempt, "People", lines)


def list_scopes(attempt: ReplyAttempt) -> None:
    with as_admin(attempt).managing() as tx:
        lines = [joined(scope.name, *scope.bound_channels) for scope in directory.scopes(tx)]
    show_list(attempt, "Scopes", lines)


def unanswered(attempt: ReplyAttempt) -> None:
    lines = [f"{q.times}× {' '.join(q.text.split())}" for q in errands.unanswered(attempt.person)]
    show_list(attempt, "Most asked, and unanswered", lines)


def audit(attempt: ReplyAttempt, before: str | None) -> None:
    entries = audit_actions.entries(as_admin(attempt), int(before) if before else None, 20)
    more = [f'For older ones, say "audit before {entries[-1].id}".'] if len(entries) == 20 else []
    show_list(attempt, "The audit log", [*map(audit_actions.line, entries), *more])


def inspect(attempt: ReplyAttempt, scope: str, question: str) -> None:
    found = audit_actions.inspect(as_admin(attempt), attempt.answerer, scope, question)
    attempt.tell(answer_card(found))


def add_scope(attempt: ReplyAttempt, scope: str) -> None:
    added = scopes.add_scope(as_admin(attempt), scope)
    attempt.tell(notice(f"Added {scope}." if added else f"{scope} exists already."))


def grant(attempt: ReplyAttempt, who: str, scope: str, role: str | None) -> None:
    person, role = _who(attempt, who), (role or "reader").lower()
    if warning := scopes.opened_to_guest(attempt.person, person.name, scope):
        action = f"grant:{person.id}:{scope_tag(scope.lower())}:{role}"
        attempt.tell(confirm_card(warning, "Grant it", action))
    else:
        _grant(attempt, person, scope, role)


def confirm_grant(attempt: ReplyAttempt, person_id: str, tag: str, role: str) -> None:
    [person] = [p for p in people.everyone(as_admin(attempt)) if str(p.id) == person_id]
    [scope] = [s for s in errands.scopes_with(attempt.person, "reader") if scope_tag(s) == tag]
    _grant(attempt, person, scope, role)


def _grant(attempt: ReplyAttempt, person: Person, scope: str, role: str) -> None:
    scopes.grant(attempt.person, person.name, scope, role)
    attempt.tell(notice(f"{person.name} is now {role} in {scope}."))


def revoke(attempt: ReplyAttempt, who: str, scope: str) -> None:
    name = _who(attempt, who).name
    scopes.revoke(attempt.person, name, scope)
    attempt.tell(notice(f"Revoked {name}'s grant on {scope}."))


def _another(attempt: ReplyAttempt, who: str) -> Person:
    person = _who(attempt, who)
    if [attempt.roster.platform, attempt.event.account] in person.routes:
        raise Invalid("Another admin has to do that to you, so that the team keeps one.")
    return person


def make(attempt: ReplyAttempt, who: str, role: str) -> None:
    name = _another(attempt, who).name
    people.configure(attempt.person, name, role=role.lower())
    attempt.tell(
        notice(f"{name} is now {'an' if role.lower() == 'admin' else 'a'} {role.lower()}.")
    )


def deactivate(attempt: ReplyAttempt, who: str, heir: str | None) -> None:
    person = _another(attempt, who)
    if person.agents and not heir:
        owned = ", ".join(person.agents)
        raise Invalid(f'{person.name} owns {owned}. Say "deactivate {person.name} to HEIR".')
    people.deactivate(attempt.person, person.name, heir and _who(attempt, heir).name)
    attempt.tell(notice(f"Deactivated {person.name}."))


def reactivate(attempt: ReplyAttempt, who: str) -> None:
    name = _who(attempt, who).name
    people.reactivate(attempt.person, name)
    attempt.tell(notice(f"Reactivated {name}."))


def erase_person(attempt: ReplyAttempt, who: str) -> None:
    person = _another(attempt, who)
    warning = (
        f"This erases {person.name} for good: their private memory, the memories they proposed, "
        "their messages, their accounts and their name. Documents stay, without the name."
    )
    attempt.tell(confirm_card(warning, "Erase for good", f"erase!:person:{person.id}"))


def set_rule(attempt: ReplyAttempt, scope: str, rule: str, state: str) -> None:
    scopes.set_rule(as_admin(attempt), scope, rule.lower(), state.lower() == "on")
    attempt.tell(notice(f"{scope}: {rule} is {state}."))


def bind(attempt: ReplyAttempt, scope: str) -> None:
    scopes.bind(as_admin(attempt), _here(attempt), scope)
    attempt.tell(notice(f"Questions here now search only {scope} and system."))


def unbind(attempt: ReplyAttempt) -> None:
    scopes.unbind(as_admin(attempt), _here(attempt))
    attempt.tell(notice("This channel is no longer bound."))


def review_here(attempt: ReplyAttempt, scope: str) -> None:
    scopes.set_review_channel(as_admin(attempt), scope, _here(attempt))
    attempt.tell(notice(f"Cards for {scope} come here, while everyone here may read it."))


def follow(
    attempt: ReplyAttempt, verb: str, role_id: str | None, scope: str, role: str | None
) -> None:
    admin, starting = as_admin(attempt), verb.lower() == "follow"
    group = f"{attempt.roster.platform}@{role_id}" if role_id else _here(attempt)
    if starting and not role_id:
        audience = attempt.roster.audience(attempt.event.place)
        if audience is None or audience.public:
            raise Invalid("Only a private channel that I am in can be followed.")
    role = (role or "reader").lower()
    scopes.follow(admin, scope, group, role if starting else None)
    if starting:
        attempt.groups.sync("role" if role_id else "channel", role_id or here(attempt))
    whose = "that role" if role_id else "this channel"
    state = f"are {role}s of" if starting else "no longer get"
    attempt.tell(notice(f"Members of {whose} {state} {scope}."))
