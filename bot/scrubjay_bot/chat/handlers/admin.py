"""An admin managing people, scopes and grants from chat."""

from scrubjay_bot.actions import audit as audit_actions
from scrubjay_bot.actions import errands, people, reports, scopes, validators
from scrubjay_bot.cards.answers import answer_card
from scrubjay_bot.cards.audit import audit_line
from scrubjay_bot.cards.card import Card, Heading, Quote, notice
from scrubjay_bot.cards.format import first_lines, joined, role_name, scope_name, scope_tag
from scrubjay_bot.cards.memories import confirm_card
from scrubjay_bot.cards.reports import unanswered_card
from scrubjay_bot.chat.attempt import ReplyAttempt
from scrubjay_bot.translations import later, say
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


def _scope(typed: str) -> str:
    return scope_name(validators.scope(typed))


def _who(attempt: ReplyAttempt, written: str) -> Person:
    """By a mention's account or handle, or by the name that `people` lists."""
    name, platform = written.strip('"“”„').removeprefix("@"), attempt.roster.platform
    if not (found := people.by_account_or_name(as_admin(attempt), platform, name)):
        raise NotFound(f'I know nobody called "{written}". Say "people" to see their names.')
    return found


def here(attempt: ReplyAttempt) -> str:
    if attempt.event.direct:
        raise Invalid("Say that in the channel that it is about.")
    return attempt.event.place.channel


def _here(attempt: ReplyAttempt) -> str:
    return f"{attempt.roster.platform}#{here(attempt)}"


def show_list(attempt: ReplyAttempt, title: str, lines: list[str]) -> None:
    attempt.tell(Card(title, (Heading(title), Quote(first_lines(lines, _LISTED) or say("None.")))))


def list_people(attempt: ReplyAttempt) -> None:
    lines = [
        joined(
            p.name,
            role_name("admin" if p.admin else p.membership),
            *(f"{_scope(s)} ({role_name(r)})" for s, r in p.grants),
        )
        for p in people.everyone(as_admin(attempt))
        if p.membership != "gone"
    ]
    show_list(attempt, say("People"), lines)


def list_scopes(attempt: ReplyAttempt) -> None:
    with as_admin(attempt).managing() as tx:
        lines = [
            joined("everyone" if scope.name == "system" else scope.name, *scope.bound_channels)
            for scope in directory.scopes(tx)
        ]
    show_list(attempt, say("Scopes"), lines)


def unanswered(attempt: ReplyAttempt) -> None:
    attempt.tell(unanswered_card(reports.unanswered(attempt.person)))


def audit(attempt: ReplyAttempt, before: str | None) -> None:
    entries = audit_actions.entries(as_admin(attempt), int(before) if before else None, 20)
    more = (
        [say('For older ones, say "audit before {id}".', id=entries[-1].id)]
        if len(entries) == 20
        else []
    )
    show_list(attempt, say("The audit log"), [*map(audit_line, entries), *more])


def inspect(attempt: ReplyAttempt, scope: str, question: str) -> None:
    found = audit_actions.inspect(as_admin(attempt), attempt.answerer, scope, question)
    attempt.tell(answer_card(found))


def add_scope(attempt: ReplyAttempt, scope: str) -> None:
    added = scopes.add_scope(as_admin(attempt), scope)
    attempt.tell(
        notice(
            say(later("Added {scope}.") if added else later("{scope} exists already."), scope=scope)
        )
    )


def grant(attempt: ReplyAttempt, who: str, scope: str, role: str | None) -> None:
    person, role = _who(attempt, who), (role or "reader").lower()
    if warning := scopes.opened_to_guest(attempt.person, person.name, scope):
        action = f"grant:{person.id}:{scope_tag(validators.scope(scope))}:{role}"
        attempt.tell(confirm_card(warning, say("Grant it"), action))
    else:
        _grant(attempt, person, scope, role)


def confirm_grant(attempt: ReplyAttempt, person_id: str, tag: str, role: str) -> None:
    [person] = [p for p in people.everyone(as_admin(attempt)) if str(p.id) == person_id]
    [scope] = [s for s in errands.scopes_with(attempt.person, "reader") if scope_tag(s) == tag]
    _grant(attempt, person, scope, role)


def _grant(attempt: ReplyAttempt, person: Person, scope: str, role: str) -> None:
    scopes.grant(attempt.person, person.name, scope, role)
    attempt.tell(
        notice(
            say(
                "{name} is now {role} in {scope}.",
                name=person.name,
                role=role_name(role),
                scope=_scope(scope),
            )
        )
    )


def revoke(attempt: ReplyAttempt, who: str, scope: str) -> None:
    name = _who(attempt, who).name
    scopes.revoke(attempt.person, name, scope)
    attempt.tell(notice(say("Revoked {name}'s grant on {scope}.", name=name, scope=_scope(scope))))


def _another(attempt: ReplyAttempt, who: str) -> Person:
    person = _who(attempt, who)
    if [attempt.roster.platform, attempt.event.account] in person.routes:
        raise Invalid("Another admin has to do that to you, so that the team keeps one.")
    return person


def make(attempt: ReplyAttempt, who: str, role: str) -> None:
    name = _another(attempt, who).name
    people.configure(attempt.person, name, role=role.lower())
    forms = {
        "admin": later("{name} is now an admin."),
        "member": later("{name} is now a member."),
        "guest": later("{name} is now a guest."),
    }
    attempt.tell(notice(say(forms[role.lower()], name=name)))


def deactivate(attempt: ReplyAttempt, who: str, heir: str | None) -> None:
    person = _another(attempt, who)
    if person.agents and not heir:
        owned = ", ".join(person.agents)
        raise Invalid(f'{person.name} owns {owned}. Say "deactivate {person.name} to HEIR".')
    people.deactivate(attempt.person, person.name, heir and _who(attempt, heir).name)
    attempt.tell(notice(say("Deactivated {name}.", name=person.name)))


def reactivate(attempt: ReplyAttempt, who: str) -> None:
    name = _who(attempt, who).name
    people.reactivate(attempt.person, name)
    attempt.tell(notice(say("Reactivated {name}.", name=name)))


def erase_person(attempt: ReplyAttempt, who: str) -> None:
    person = _another(attempt, who)
    warning = say(
        "This erases {name} for good: their private memory, the memories they proposed, "
        "their messages, their accounts and their name. Documents stay, without the name.",
        name=person.name,
    )
    attempt.tell(confirm_card(warning, say("Erase for good"), f"erase!:person:{person.id}"))


def set_rule(attempt: ReplyAttempt, scope: str, rule: str, state: str) -> None:
    scopes.set_rule(as_admin(attempt), scope, rule.lower(), state.lower() == "on")
    attempt.tell(
        notice(
            say(
                later("{scope}: {rule} is on.")
                if state.lower() == "on"
                else later("{scope}: {rule} is off."),
                scope=_scope(scope),
                rule=rule,
            )
        )
    )


def bind(attempt: ReplyAttempt, scope: str) -> None:
    scopes.bind(as_admin(attempt), _here(attempt), scope)
    attempt.tell(
        notice(
            say(
                "Questions here now search only {scope} and what the whole team may read.",
                scope=_scope(scope),
            )
        )
    )


def unbind(attempt: ReplyAttempt) -> None:
    scopes.unbind(as_admin(attempt), _here(attempt))
    attempt.tell(notice(say("This channel is no longer bound.")))


def review_here(attempt: ReplyAttempt, scope: str) -> None:
    scopes.set_review_channel(as_admin(attempt), scope, _here(attempt))
    attempt.tell(
        notice(
            say(
                "Cards for {scope} come here, while everyone here may read it.", scope=_scope(scope)
            )
        )
    )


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
    whose = say("Members of that role") if role_id else say("Members of this channel")
    form = (
        later("{members} are {role}s of {scope}.")
        if starting
        else later("{members} no longer get {scope}.")
    )
    attempt.tell(notice(say(form, members=whose, role=role_name(role), scope=_scope(scope))))
