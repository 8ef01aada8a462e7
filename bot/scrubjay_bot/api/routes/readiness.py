"""The route that says whether Scrubjay is well. It takes no token, so it names nobody."""

from pathlib import Path

from fastapi import APIRouter
from fastapi.responses import JSONResponse

from scrubjay_bot.api.dependencies import Shared
from scrubjay_bot.api.errors import error_reply
from scrubjay_bot.monitoring import disk
from scrubjay_storage import health
from scrubjay_storage.database import Database

router = APIRouter()


@router.get("/readyz")
async def ready(services: Shared) -> JSONResponse:
    """200 once questions can be answered and blockers stored. `troubles` lists what else ails."""
    if not services.warm.is_set():
        return error_reply(503, "The models are still loading.")
    troubles = await services.probes.run(
        lambda: _troubles(services.probes.database, services.settings.home)
    )
    if disk.FULL in troubles:
        return error_reply(503, disk.FULL)
    # Still 200: taken out of service for a late card, it would turn blockers away too.
    return JSONResponse({"status": "ready", **({"troubles": troubles} if troubles else {})})


def _troubles(database: Database, home: Path) -> list[str]:
    fault = disk.fault(database, home)
    with database.transaction() as tx:
        return [*filter(None, [fault]), *health.signs_of_illness(tx)]
