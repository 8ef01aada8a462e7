"""An agent's chain: shown to those in it, and changed by its owner."""

from dataclasses import replace
from datetime import timedelta

from scrubjay_bot.actions import chains, rotations
from scrubjay_bot.cards.card import notice
from scrubjay_bot.cards.chains import chain_card, chains_card, mark, step_card
from scrubjay_bot.chat.attempt import ReplyAttempt
from scrubjay_bot.chat.handlers import threads
from scrubjay_bot.chat.phrasebook import Request
from scrubjay_bot.translations import say
from scrubjay_storage.chains import Chain, ChainStep
from scrubjay_storage.errors import NotFound


def _show(attempt: ReplyAttempt, chain: Chain) -> None:
    attempt.tell(chain_card(chain, rotations.visible(attempt.person)))


def show(attempt: ReplyAttempt, request: Request) -> None:
    name = request.text.strip("?.!` ").lower()
    names = {name, *name.split()[-1:]}
    found = [c for c in chains.tended(attempt.person) if not name or c.agent.lower() in names]
    if len(found) > 1:
        attempt.tell(chains_card(found))
    elif found:
        _show(attempt, found[0])
    elif name:
        # Such as "chain of custody".
        threads.answer(attempt)
    else:
        attempt.tell(notice(say("You own no agent, and are in no agent's chain.")))


def click(attempt: ReplyAttempt, verb: str, agent: str = "", shown: str = "", at: str = "") -> None:
    value = attempt.event.text
    chain = next(
        (c for c in chains.tended(attempt.person) if str(c.agent_id) == (agent or value)), None
    )
    if chain is None:
        raise NotFound("That agent is not, or is no longer, yours to look after.")
    if verb in ("step", "wait", "up", "remove") and shown != mark(chain):
        attempt.tell(notice(say("The chain has changed since that card, so I did nothing.")))
    elif verb == "step":
        attempt.tell(step_card(chain, int(value)))
        return
    elif verb != "open":
        steps = _edited(attempt, list(chain.steps), verb, int(at or 0))
        chain = chains.set_agents_chain(attempt.person, chain.agent, steps)
    _show(attempt, chain)


def _edited(attempt: ReplyAttempt, steps: list[ChainStep], verb: str, at: int) -> list[ChainStep]:
    value = attempt.event.text
    match verb:
        case "person":
            steps.append(ChainStep(chains.USUAL_WAIT, attempt.picked(value)))
        case "rotation":
            steps.append(ChainStep(chains.USUAL_WAIT, rotation_id=int(value)))
        case "wait":
            steps[at] = replace(steps[at], wait=timedelta(seconds=int(value)))
        case "up":
            steps.insert(at - 1, steps.pop(at))
        case "remove":
            del steps[at]
        case "clear":
            steps.clear()
    return steps
