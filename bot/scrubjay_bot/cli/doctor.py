"""`scrubjay doctor`"""

import typer

from scrubjay_bot.cli.common import tell
from scrubjay_bot.monitoring import disk, remedies
from scrubjay_bot.monitoring.doctor import Diagnosis, examine
from scrubjay_bot.runtime.doctor import diagnose
from scrubjay_bot.runtime.logins import reach_database
from scrubjay_bot.settings import Settings, load_settings
from scrubjay_storage.database import USUAL_SECONDS
from scrubjay_storage.errors import Unavailable, Unfit
from scrubjay_storage.schema import Login

commands = typer.Typer()


@commands.command()
def doctor() -> None:
    """Check that Scrubjay works and that blockers reach someone. Exits with 1 on a fault."""
    settings = load_settings()
    try:
        with (
            reach_database(settings) as logins,
            logins.open(Login.OPERATOR, seconds=USUAL_SECONDS) as database,
        ):
            findings = [*examine(database, _routes(settings)), *diagnose(settings, logins)]
            if fault := disk.fault(database, settings.home):
                findings.append(Diagnosis("fault", fault, disk.REMEDY))
    except (Unavailable, Unfit) as error:
        fix = f"Check SCRUBJAY_DATABASE_URL and that Postgres runs, then {remedies.migrate()}."
        findings = [Diagnosis("fault", " ".join(str(error).split()), fix)]
    if settings.monitor_url is None:
        text = "Nothing outside would notice if the whole server stopped."
        findings.append(Diagnosis("note", text, "Set SCRUBJAY_MONITOR_URL to a heartbeat monitor."))
    for finding in findings:
        tell(f"{finding.level:6}{finding.text}")
        if finding.fix:
            tell(f"{'':6}Fix: {finding.fix}")
    raise typer.Exit(int(any(finding.level == "fault" for finding in findings)))


def _routes(settings: Settings) -> list[str]:
    return ["webhook", "apprise", *settings.platforms, *(["email"] if settings.smtp_url else [])]
