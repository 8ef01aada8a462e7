"""Erasing a memory, a document or a person for good."""

from typing import Literal

from scrubjay_storage import erasure
from scrubjay_storage.database import Actor

Thing = Literal["memory", "record", "person"]

_ALWAYS = ["Backups made before now, and whatever agents have already read"]


def erase(admin: Actor, thing: Thing, id_: str) -> str:
    """Returns what to tell the admin: that it is done, and the copies out of reach."""
    with admin.transaction() as tx:
        if thing == "memory":
            beyond = erasure.memory(tx, id_)
        else:
            beyond = (erasure.record if thing == "record" else erasure.person)(tx, int(id_))
    copies = "\n".join(f"- {copy}" for copy in [*sorted(beyond), *_ALWAYS])
    return f"Erased. These copies are out of my reach:\n{copies}"
