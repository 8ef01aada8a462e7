"""A person's own page, and the help."""

from collections.abc import Sequence
from dataclasses import astuple

from scrubjay_bot.cards.blockers import listing
from scrubjay_bot.cards.card import Block, Button, Card, Heading, Text, notice
from scrubjay_bot.cards.format import rows
from scrubjay_bot.translations import say
from scrubjay_storage.blockers import Blocker
from scrubjay_storage.reports import SetupSteps


def home_card(
    blockers: Sequence[Blocker], proposals: int | None, errands: int, steps: SetupSteps | None
) -> Card:
    """`steps` is for an admin. With no count of `proposals`, they are shown above it."""
    blocks = _checklist(steps) if steps and not all(astuple(steps)) else []
    lines, openers = listing(blockers[:5])
    blocks.append(Heading(say("Your unresolved blockers: {count}", count=len(blockers))))
    blocks += [*lines, *openers]
    waiting = []
    if proposals:
        waiting.append(Button(say("Proposals to decide: {count}", count=proposals), "queue:0"))
    if errands:
        waiting.append(Button(say("Questions and requests: {count}", count=errands), "errands"))
    if len(blockers) > 5:
        waiting.append(Button(say("Show my blockers"), "blockers"))
    if waiting or proposals is not None:
        labels = "\n".join(button.label for button in waiting)
        nothing = say("Nothing is waiting for your decision.")
        blocks += [Heading(say("Waiting for you")), Text(labels or nothing)]
    ideas = say(
        "Ask me anything that the team has written down.\n"
        "“Remember that invoices go out on Fridays”\n"
        "“Who knows about payroll?”\n"
        "“What did I miss in #general this week?”\n"
        "“Away until Monday”"
    )
    buttons = [
        Button(say("Documents"), "browse:documents:0"),
        Button(say("Memories"), "browse:memories:0"),
        Button(say("What can you do?"), "help"),
        *([Button(say("How am I doing?"), "report")] if steps else []),
    ]
    blocks += [*rows(waiting), Heading(say("Things to try")), Text(ideas), *rows(buttons)]
    return Card("Scrubjay", tuple(blocks))


def _checklist(steps: SetupSteps) -> list[Block]:
    items = [
        (steps.documents, say("Add documents"), say("send me a file, such as your handbook")),
        (steps.invited, say("Invite me"), say("add me to a channel, and ask me something there")),
        (steps.approvers, say("Name approvers"), say("tell me “grant @someone everyone approver”")),
        (steps.agent, say("Connect an agent"), say("tell me “new token my-agent”")),
        (steps.drill, say("Run a drill"), say("see that a blocker reaches a person who takes it")),
    ]
    lines = (f"☑ {step}" if done else f"☐ {step}: {how}" for done, step, how in items)
    drill = [] if steps.drill else [Button(say("Run a drill"), "drill")]
    return [Heading(say("Getting started")), Text("\n".join(lines)), *rows(drill)]


def help_card() -> Card:
    return notice(
        say(
            "Ask me a question: mention me, message me or use /scrubjay. I quote what the team "
            "has written down, with its source and date, or say that I don't know. In a channel I "
            "use only what everyone there may read, and anything more goes to you alone.\n\n"
            "Say the rest in your own words, for example:\n"
            "“Remember that invoices go out on Fridays”, or in a thread “remember this”\n"
            "“Summarise this thread” · “What did I miss in #general this week?”\n"
            "“Who knows about payroll?”\n"
            "“Documents” · “Memories about travel” · “Home”\n"
            "“My queue” · “My blockers”\n"
            "“Quiet 10pm-7am” · “Away from 21 December to 4 January” · “I'm back”\n"
            "“My time zone is Europe/Warsaw” · “Speak English” · “Undo”\n"
            "Send me a file, and I ask who may get answers from it.\n\n"
            "history: WORDS — a memory's versions, and who decided\n"
            "on 2026-03-31: WORDS — what was believed that day\n"
            "new token NAME · revoke token NAME — connect an agent of your own\n"
            "admin help — for admins and approvers"
        )
        + "\n\n"
        + say(
            "“Who is on call?” · “Swap on-call with @someone” · “Chains” · “Heartbeats”\n"
            "“Mute backup until Friday” · “Unmute backup”\n"
            "new heartbeat NAME every 1d — a URL that tells someone when a job fails or stops"
        )
        + "\n\n"
        + say("“Connect my assistant” · “My assistants” — use me from Claude or ChatGPT")
    )


def admin_help_card() -> Card:
    lines = [
        say("“How are you doing?” gives the week's report."),
        "people · scopes · unanswered · captures · syncs · audit",
        say("A SCOPE is who may read something: everyone, or a name such as client/acme."),
        say('A PERSON is a mention, a name, or "a name with spaces".'),
        "add scope client/acme · new rotation NAME · rotations",
        "grant PERSON SCOPE reader|contributor|approver · revoke PERSON SCOPE",
        "make PERSON admin|member|guest",
        "deactivate PERSON · deactivate PERSON to HEIR · reactivate PERSON · erase person PERSON",
        "set SCOPE second-person on|off · set SCOPE approved-only on|off",
        "official: FOLDER in SCOPE · not official: FOLDER in SCOPE",
        "inspect SCOPE: QUESTION — " + say("ask where it is private; the audit log records it"),
        say("In a channel:") + " auto-answer on|off · bind SCOPE · unbind · review SCOPE here · "
        "follow SCOPE reader|contributor · unfollow SCOPE",
        say("To keep a channel's messages:")
        + " capture on · capture on SCOPE · capture off · capture forget",
        say("On Discord:") + " follow role ID SCOPE reader|contributor · unfollow role ID SCOPE",
    ]
    return notice("\n".join(lines))
