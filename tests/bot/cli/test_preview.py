import os
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from scrubjay_bot.cli import app, imports
from scrubjay_storage.errors import Invalid


def preview(file):
    return CliRunner().invoke(app, ["preview", str(file)], catch_exceptions=False)


def test_the_text_alone_goes_to_standard_output_with_no_server(tmp_path):
    (file := tmp_path / "a.html").write_text("<meta name=author content=Wren>Lock up.<p hidden>No.")
    done = preview(file)
    assert (done.exit_code, done.stdout) == (0, "Lock up.\n")
    assert done.stderr == "== a.html, Wren\nLeft out hidden words of a.html: 1.\n"


def test_a_file_that_gives_nothing_fails(tmp_path):
    (file := tmp_path / "a.key").write_text("x")
    with pytest.raises(Invalid, match="Nothing in"):
        preview(file)


def test_progress_reaches_a_log(monkeypatch, capsys):
    monkeypatch.setattr(imports, "_SECONDS_BETWEEN_REPORTS", -1)
    with imports._progress("Reading") as progress:
        progress(1, 4)
    assert capsys.readouterr().err == "Reading: 25%\n"


def test_a_cut_file_is_named_even_where_the_terminal_lacks_its_letters(tmp_path):
    (file := tmp_path / "a.rtf").write_text(r"{\rtf1\ansi The caf\'e9 shuts at")
    command = [Path(sys.executable).with_name("scrubjay"), "preview", file]
    plain = {**os.environ, "PYTHONIOENCODING": "ascii"}
    done = subprocess.run(command, env=plain, capture_output=True, text=True, check=True)
    assert done.stdout == "The caf\\xe9 shuts at\n"
    assert "a.rtf seems to have been cut short." in done.stderr
