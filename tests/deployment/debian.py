"""Programs that only Debian has."""

import shutil
import subprocess
from pathlib import Path

from filelock import FileLock

from scrubjay_bot.settings import Settings


def unpacked(package):
    """Its files, in the cache. Installing a server's package would start the server."""
    cache = Settings(_env_file=None).cache
    folder = cache / f"debian-{package}"
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(cache / "debian.lock"):
        if not (folder / "complete").exists():
            _apt("download", package, cwd=folder)
            subprocess.run(["dpkg-deb", "-x", *folder.glob("*.deb"), folder], check=True)
            (folder / "complete").touch()
    return folder


def installed(program, *packages):
    """For one that needs the system's libraries. Installing it takes root."""
    if not shutil.which(program):
        _apt("install", "-y", "--no-install-recommends", *packages)
    return Path(shutil.which(program))


def _apt(*words, cwd=None):
    if subprocess.run(["apt-get", *words], cwd=cwd).returncode:
        subprocess.run(["apt-get", "update"], check=True)
        subprocess.run(["apt-get", *words], cwd=cwd, check=True)
