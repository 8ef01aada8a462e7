"""The plugin as one file that Python runs, for a computer without the repository."""

from __future__ import annotations

import io
import zipfile
from pathlib import Path

MANIFEST = ".claude-plugin/plugin.json"
HOOKS = "plugin/hooks.json"


def contents() -> dict[str, bytes]:
    """The plugin's files and none of the server's, whether it runs from a folder or the archive."""
    root = Path(__file__).parents[1]
    if root.is_file():
        with zipfile.ZipFile(root) as archive:
            return {n: archive.read(n) for n in archive.namelist() if n != "__main__.py"}
    own = sorted(file.relative_to(root).as_posix() for file in root.glob("plugin/*.py"))
    names = [MANIFEST, "client.py", HOOKS, "plugin/start.sh", *own]
    return {name: (root / name).read_bytes() for name in names}


def build() -> bytes:
    files, packed = contents(), io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in {**files, "__main__.py": files["plugin/__main__.py"]}.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return packed.getvalue()
