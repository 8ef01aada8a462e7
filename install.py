"""Makes `.venv` for `make run`, or with `dev` for the tests too. It needs only Python itself."""

from __future__ import annotations

import platform
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent
PYTHON = ROOT / ".venv/bin/python"
PIP = [str(PYTHON), "-m", "pip", "--disable-pip-version-check", "install", "--no-compile"]

_CONTAINER = "Run it in a container instead: docker compose up"
_NOTICE = """\
Installing Scrubjay's Python packages into .venv: about 2 GB on disk, and no GPU libraries.
Its first start then downloads Postgres and Redis (55 MB) and seven models (5.2 GB)."""


def refusal(system: str, machine: str, libc: str, python: tuple[int, int]) -> str | None:
    """Why the pinned PyTorch, ONNX Runtime or servers cannot be had here, and the way round."""
    if system not in ("Linux", "Darwin"):
        way = "Run it under WSL 2, or in a container: docker compose up"
        return f"Scrubjay does not run on {system}. {_CONTAINER if 'BSD' in system else way}"
    if system == "Darwin" and machine != "arm64":
        return (
            "Scrubjay does not run on an Intel Mac, or on an Intel build of Python: PyTorch and "
            f"ONNX Runtime are no longer made for it. {_CONTAINER}"
        )
    if system == "Linux" and machine not in ("x86_64", "aarch64"):
        return f"Scrubjay needs an x86-64 or ARM64 system, and this one is {machine}."
    if system == "Linux" and libc != "glibc":
        return f"Scrubjay needs a Linux with glibc, which Alpine lacks. {_CONTAINER}"
    if python < (3, 11):
        return "Scrubjay needs Python 3.11 or later. Try: make run PYTHON=python3.12"
    return None


def _succeeds(*command: object, quietly: bool = False) -> bool:
    return not subprocess.run(list(map(str, command)), cwd=ROOT, capture_output=quietly).returncode


def _install_cpu_torch() -> bool:
    """On Linux the build that pip would choose brings 3 GB of GPU libraries."""
    pinned = re.findall(r"(?m)^torch==.+", (ROOT / "constraints.txt").read_text())[0]
    wanted = ["--no-deps", f"{pinned}+cpu"]
    # A mirror that pip is set up for may have it. Otherwise uv knows where PyTorch keeps it.
    return _succeeds(*PIP, *wanted, quietly=True) or (
        _succeeds(*PIP, "uv==0.13.*")
        and _succeeds(PYTHON, "-m", "uv", "pip", "install", "--torch-backend", "cpu", *wanted)
    )


def install(extras: str) -> str | None:
    """Returns why it failed."""
    system = platform.system()
    if why := refusal(system, platform.machine(), platform.libc_ver()[0], sys.version_info[:2]):
        return why
    print(_NOTICE, "\n\n[1/3] A virtual environment", flush=True)
    if not _succeeds(sys.executable, "-m", "venv", ".venv"):
        return "Could not make .venv. On Debian or Ubuntu: sudo apt install python3-venv"
    # The pip that comes with Python 3.11 takes most of a minute longer to choose versions.
    _succeeds(*PIP, "pip>=25", quietly=True)
    print("[2/3] PyTorch's CPU build, about 200 MB", flush=True)
    if system == "Linux" and not _install_cpu_torch():
        return "Could not get PyTorch's CPU build. Check the network, and run this again."
    print("[3/3] The other packages", flush=True)
    if not _succeeds(*PIP, "--constraint", "constraints.txt", "--editable", f".{extras}"):
        return "Could not install the packages. What pip said is above."
    # On every core, where pip would use one.
    sources = (".venv/lib", "bot", "migrations", "storage", "workers")
    _succeeds(PYTHON, "-m", "compileall", "-j0", "-x", "/tests/", *sources, quietly=True)
    return None


if __name__ == "__main__":
    sys.exit(install("[dev]" if "dev" in sys.argv else ""))
