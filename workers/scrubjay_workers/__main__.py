"""`python -m scrubjay_workers alerts | index | scheduler | sync`"""

import os
import sys
import threading

from scrubjay_bot.delivery.senders import senders
from scrubjay_bot.models import Models
from scrubjay_bot.monitoring import health, metrics
from scrubjay_bot.runtime import probes
from scrubjay_bot.runtime.logins import Logins
from scrubjay_bot.runtime.logs import start_logging
from scrubjay_bot.settings import SetupError, load_settings
from scrubjay_bot.sync import runner
from scrubjay_storage.database import LONG_SECONDS, USUAL_SECONDS
from scrubjay_storage.errors import Unavailable, Unfit
from scrubjay_storage.schema import Login
from scrubjay_workers.app import Jobs, create_app
from scrubjay_workers.scheduler import Scheduler


def main(role: str) -> None:
    settings = load_settings()
    start_logging(settings)
    if role == "sync":
        probes.serve_for_worker(settings, Login.IMPORTER)
        database = Logins.of(settings).open(Login.IMPORTER, size=10)
        health.keep_pulse(database, role)
        runner.serve(database, settings)
    senders(settings)  # A malformed mail setting would otherwise fail every card, in silence.
    seconds = LONG_SECONDS if role == "index" else USUAL_SECONDS
    with Logins.of(settings).open(Login.WORKER, size=10, seconds=seconds) as database:
        jobs = Jobs(settings, database)
        app = create_app(settings, jobs)
        probes.serve_for_worker(settings, Login.WORKER, app)
        scheduler = Scheduler(settings, app, jobs)
        if role == "scheduler":
            metrics.serve(settings, lambda: health.gauges(database, Models(settings).embedder_name))
            scheduler.run(scheduler.lead)
            return
        if role == "alerts":
            threading.Thread(target=scheduler.run, args=[scheduler.stand_by], daemon=True).start()
        else:
            health.keep_pulse(database, role)
            threading.Thread(target=runner.serve, args=[database, settings], daemon=True).start()
        # Threads suit waiting on other people's servers; the models use every core by themselves.
        pool = ["--pool=solo"] if role == "index" else ["--pool=threads", "-c6"]
        alone = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
        if settings.log_format == "json":
            # Celery writes its shutdown notices straight to standard output. Logs do not go there.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        app.worker_main(["--quiet", "worker", f"-Q{role}", f"-n{role}@%h", *pool, *alone])
        jobs.finish_sending()


if sys.argv[1:] not in (["alerts"], ["index"], ["scheduler"], ["sync"]):
    sys.exit(f"usage: {__doc__}")
try:
    main(sys.argv[1])
except (SetupError, Unavailable, Unfit) as error:
    sys.exit(f"scrubjay: {error}")
