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
