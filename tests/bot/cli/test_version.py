import tomllib
from pathlib import Path

from typer.testing import CliRunner

from scrubjay_bot.cli import app

PROJECT = tomllib.loads((Path(__file__).parents[3] / "pyproject.toml").read_text())["project"]


def test_the_version_is_printed_with_no_settings_or_server():
    done = CliRunner().invoke(app, ["--version"])
    assert (done.exit_code, done.output) == (0, f"scrubjay {PROJECT['version']}\n")
