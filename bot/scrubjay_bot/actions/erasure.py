"""Erasing a memory, a document or a person for good."""

from typing import Literal

from scrubjay_bot.translations import say, translated
from scrubjay_storage import erasure
from scrubjay_storage.database import Actor
from scrubjay_storage.errors import Invalid

Thing = Literal["memory", "record", "person"]


def erase(admin: Actor, thing: Thing, id_: str) -> str:
    """Returns what to tell the admin: that it is done, and the copies out of reach."""
    if thing != "memory" and len(str(id_)) > 18:
        raise Invalid("That number is too large: it may have at most 18 digits.")
    with admin.transaction(long=True) as tx:
        if thing == "memory":
            beyond = erasure.memory(tx, id_)
        else:
            beyond = (erasure.record if thing == "record" else erasure.person)(tx, int(id_))
    copies = [
        *map(translated, sorted(beyond)),
        say("Backups made before now, and whatever agents have already read"),
        say("The history of a git export, if you have one"),
    ]
    return "\n- ".join([say("Erased. These copies are out of my reach:"), *copies])
