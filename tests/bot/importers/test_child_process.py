import os
import re
from functools import partial

import psutil
import pytest

from scrubjay_bot.importers import child_process, files
from scrubjay_bot.importers.errors import Empty, Unreadable
from scrubjay_bot.importers.job import ImportJob
from scrubjay_storage.errors import Invalid
from tests.support.files import zipped


def test_a_file_that_takes_too_long_is_refused_and_leaves_nothing_behind(team, monkeypatch):
    ada, before = team.add("ada"), psutil.Process().children()
    page = "<table>" + "<tr><td>a</td><td><b>b</b></td></tr>" * 250_000
    slow = zipped({"a.md": "Read at once.", **{f"{n}.html": page for n in "bcdefg"}})
    monkeypatch.setattr(child_process, "MOST_SECONDS", 1)

    with pytest.raises(Invalid, match=re.escape("slow.zip: reading it took more than 1 seconds")):
        files.upload(ada, None, "slow.zip", slow)
    assert team.sql("select 1 from records") == [] and psutil.Process().children() == before


def test_a_converter_that_crashes_takes_nothing_else_down():
    class Crash:
        def __reduce__(self):
            return os._exit, (9,)

    with pytest.raises(Unreadable, match=r"crashed .*status 9"):
        list(child_process.run(partial(print, Crash()), ImportJob(print)))


def test_a_program_that_takes_too_long_is_stopped(monkeypatch):
    monkeypatch.setattr(child_process, "MOST_SECONDS", 0.1)
    with pytest.raises(Unreadable, match="sleep took more than"):
        child_process.output_of("sleep", "5")


def test_an_empty_file_is_still_told_from_a_damaged_one():
    with pytest.raises(Empty):
        list(files.read(b"", "a.csv", "a.csv"))
