"""How something ended, for whoever proposed, reported or asked it."""

from scrubjay_bot.cards.card import Block, Card, Heading, Note, Quote, Text
from scrubjay_bot.cards.format import scope_name
from scrubjay_bot.translations import later, say, translated
from scrubjay_storage.errands import Errand

_LEADS = {
    "approved": later("{name} approved this, and it is now in use for {scope}:"),
    "rejected": later("{name} rejected this proposal:"),
    "expired": later("This proposal expired before anyone decided on it:"),
    "Corrected": later("{name} corrected the answer that was reported as wrong. It now reads:"),
    "A correction was proposed": later(
        "{name} proposed a correction of the answer that was reported as wrong. "
        "I will say how it ends."
    ),
    "Marked outdated": later(
        "{name} marked the answer that was reported as wrong as outdated. I no longer quote it."
    ),
    "Left as it is": later("{name} looked at the answer that was reported, and says it is right."),
    "passed on": later("Nobody has dealt with this yet, so I have passed it on to the admins."),
    "unanswered": later(
        "After a week and two reminders, nobody has dealt with this. Best ask someone directly."
    ),
    **dict.fromkeys(
        ["Removed", "Retired", "It had been removed already"],
        later("{name} removed the answer that was reported as wrong. I no longer quote it."),
    ),
}
_CLOSED = later("{name} has dealt with the answer that was reported as wrong.")


def outcome_card(errand: Errand) -> Card:
    facts = errand.facts
    asked: list[Block] = [Quote(facts["question"])] if facts.get("question") else []
    words: list[Block] = [Quote(facts["text"])] if facts.get("text") else []
    if errand.kind == "reply":
        title = say("A reply to your question")
        form = later("{name} says:") if words else later("{name} has no answer to it.")
        return Card(title, (Heading(title), *asked, Text(say(form, name=errand.sender)), *words))
    form = _LEADS.get(facts["how"], _CLOSED)
    lead = say(form, name=errand.sender, scope=scope_name(errand.scope or ""))
    why = [Note(f"{say('Why:')} {translated(facts['reason'])}")] if facts.get("reason") else []
    return Card(lead, (*asked, Text(lead), *words, *why))
