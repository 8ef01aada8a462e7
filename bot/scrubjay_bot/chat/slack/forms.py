"""The form a button may open. It carries the click with it, so it outlives a restart."""

import json

from scrubjay_bot.cards.card import LONGEST_EDIT, LONGEST_FORM_TEXT
from scrubjay_bot.chat.gateway import Event, Inbox
from scrubjay_bot.chat.slack.api import Json
from scrubjay_bot.chat.slack.events import read_token, reply_token
from scrubjay_bot.chat.slack.render import plain_text
from scrubjay_bot.delivery.courier import Destination
from scrubjay_bot.translations import say, written_for

CALLBACK = "scrubjay_form"
LONGEST_TITLE = 24
_FIELD = "text"


def form(click: Event, button: Json, inbox: Inbox) -> Json:
    label, wanted = button["text"]["text"], json.loads(button["value"])
    fits = len(label) <= LONGEST_TITLE
    state = {
        "action": click.action,
        "channel": click.place.channel,
        "thread": click.place.thread,
        "response_url": read_token(click)[1],
        "at_home": click.at_home,
    }
    field = {
        "type": "plain_text_input",
        "action_id": _FIELD,
        "multiline": True,
        "max_length": LONGEST_EDIT if wanted["prefilled"] else LONGEST_FORM_TEXT,
    }
    text = inbox.form_text(click.account, click.action) if wanted["prefilled"] else ""
    # A shortened text could be sent back as if it were whole.
    if 0 < len(text) <= LONGEST_EDIT:
        field["initial_value"] = text
    with written_for(wanted.get("language")):
        send, cancel = say("Send"), say("Cancel")
    return {
        "type": "modal",
        "callback_id": CALLBACK,
        "private_metadata": json.dumps(state),
        "title": plain_text(label if fits else "Scrubjay"),
        "submit": plain_text(label if fits else send),
        "close": plain_text(cancel),
        "blocks": [
            {
                "type": "input",
                "block_id": _FIELD,
                "optional": True,
                "label": plain_text(wanted["prompt"]),
                "element": field,
            }
        ],
    }


def submission(body: Json) -> Event:
    view = body["view"]
    state = json.loads(view["private_metadata"])
    return Event(
        # After a late acknowledgement the form stays open, and sending it again is the same click.
        id=view["id"],
        kind="click",
        account=body["user"]["id"],
        place=Destination(state["channel"], state["thread"]),
        text=view["state"]["values"][_FIELD][_FIELD].get("value") or "",
        action=state["action"],
        reply_token=reply_token(state["response_url"]),
        at_home=state["at_home"],
    )
