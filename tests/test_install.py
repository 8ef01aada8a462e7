"""The first run: which systems are let in, and what `make run` would install."""

import subprocess
from pathlib import Path

import pytest

import install

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize(
    ("system", "machine", "libc", "python", "way_round"),
    [
        ("Windows", "AMD64", "", (3, 12), "WSL"),
        ("MSYS_NT-10.0", "x86_64", "", (3, 12), "WSL"),
        ("Darwin", "x86_64", "", (3, 12), "container"),
        ("FreeBSD", "amd64", "libc", (3, 12), "container"),
        ("Linux", "x86_64", "", (3, 12), "container"),
        ("Linux", "armv7l", "glibc", (3, 12), "ARM64"),
        ("Linux", "x86_64", "glibc", (3, 10), "PYTHON=python3.12"),
    ],
)
def test_other_systems_are_refused_with_the_way_round(system, machine, libc, python, way_round):
    assert way_round in install.refusal(system, machine, libc, python)


@pytest.mark.parametrize(
    "system", [("Linux", "x86_64", "glibc"), ("Linux", "aarch64", "glibc"), ("Darwin", "arm64", "")]
)
def test_linux_and_apple_silicon_are_let_in(system):
    assert install.refusal(*system, (3, 11)) is None


def test_only_the_tests_install_the_test_tools():
    def planned(target):
        command = ["make", "--dry-run", "--always-make", target]
        return subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stdout

    assert "install.py\n" in planned("run") and "dev" not in planned("run")
    assert "install.py dev\n" in planned("test")
