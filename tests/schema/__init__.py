"""The current schema by subject, from Postgres's own dump of a migrated database."""

import re
import subprocess
import tomllib
from collections import defaultdict
from pathlib import Path

from scrubjay_bot.runtime import programs
from scrubjay_bot.settings import Settings
from scrubjay_migrations import migrations

FILE = Path(__file__).parents[2] / "migrations" / "schema.sql"
SUBJECTS = tomllib.loads(Path(__file__).with_name("subjects.toml").read_text(encoding="utf-8"))

_HEADER = """\
-- The schema as it stands after every migration, for reading. `make schema` writes this file.
-- To change the schema, add a migration. No function may be run by a login that is not granted it.
"""
_ENTRY = re.compile(r"^--\n-- Name: (.*); Type: (.*); Schema: .*\n--\n", re.MULTILINE)
_CREATED = re.compile(r"((?:^--.*\n)*)^create (?:or replace )?(?:function|view|type) (\w+)", re.M)
_NOISE = re.compile(r"^(?:SET default_.*|\\unrestrict .*|REVOKE ALL .* FROM PUBLIC;)$", re.M)
_TABLE = re.compile(r"\b(?:ON|TABLE) (?:TABLE |ONLY )?(\w+)")


def described(owner_url):
    objects = _objects(owner_url)
    born, comments = {}, {}
    for migration in migrations():
        for comment, name in _CREATED.findall(migration.sql):
            born.setdefault(name, migration.number)
            comments[name] = comment or comments.get(name, "")
    parts = [_HEADER + "--\n" + "".join(f"--   {title}\n" for title in SUBJECTS)]
    for title, subject in SUBJECTS.items():
        parts.append(f"\n-- {'=' * 97}\n-- {title}\n-- {'=' * 97}\n")
        for table, purpose in subject.items():
            if table != "from_migrations":
                parts.append(f"-- {purpose}\n" + "".join(objects.pop(("TABLE", table))))
        for kind in ("TYPE", "VIEW", "FUNCTION"):
            for name in sorted(name for of, name in objects if of == kind):
                if born[name] in subject["from_migrations"]:
                    parts.append(comments[name] + "".join(objects.pop((kind, name))))
    assert not objects, f"tests/schema/subjects.toml has no place for {sorted(objects)}"
    return "\n".join(parts)


def _objects(owner_url):
    """For each table, type, view and function: its definition, then all that belongs to it."""
    command = [programs.install(Settings(_env_file=None)) / "pg_dump", owner_url]
    command += ["--schema-only", "--schema=scrubjay", "--no-owner"]
    dump = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    _, *fields = _ENTRY.split(dump.partition("--\n-- PostgreSQL database dump complete")[0])
    objects = defaultdict(list)
    for label, kind, sql in zip(fields[::3], fields[1::3], fields[2::3], strict=True):
        sql = re.sub(r"(?<!')\b(?:scrubjay|public)\.", "", _NOISE.sub("", sql)).strip()
        if not sql or "SCHEMA" in (kind, label.split()[0]):
            continue
        if kind == "RULE":
            # A view that is part of a circle is dumped twice: as a stand-in, and later whole.
            objects["VIEW", label.split()[0]][0] = f"{sql}\n"
            continue
        if kind in ("TABLE", "TYPE", "VIEW", "FUNCTION"):
            owner = (kind, label.partition("(")[0])
        elif label.startswith("FUNCTION "):
            owner = ("FUNCTION", label.split()[1].partition("(")[0])
        else:
            name = _TABLE.search(sql)[1]
            owner = ("VIEW" if ("VIEW", name) in objects else "TABLE", name)
        objects[owner].append(f"{sql}\n")
    return objects
