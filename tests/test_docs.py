"""The manual's picture, links and file names are those of today's code."""

import re
from pathlib import Path

import pytest

from tests import pictures

ROOT = Path(__file__).parents[1]
MANUAL = sorted(ROOT.glob("docs/**/*.md"))
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *MANUAL]
PACKAGES = {"storage": "storage/scrubjay_storage", "workers": "workers/scrubjay_workers"}


def prose(page):
    return re.sub(r"(?ms)^ *```.*?^ *```", "", page.read_text(encoding="utf-8"))


def anchors(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"(?m)^#+ (.+)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    """Each relative link, as a file and an anchor."""
    for target in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", prose(page)):
        path, _, anchor = target.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


def exists(name):
    top, _, rest = name.partition("/")
    if top in PACKAGES:
        return (ROOT / PACKAGES[top] / rest).exists()
    return (ROOT / name).exists() or (ROOT / "bot/scrubjay_bot" / name).exists()


def test_the_picture_shows_todays_cards():
    assert pictures.PICTURE.read_text(encoding="utf-8") == pictures.picture(), "Run `make pictures`"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_link_leads_somewhere(page):
    broken = [
        f"{file}#{anchor}"
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert broken == []


def test_the_readme_lists_every_page():
    assert set(MANUAL) - {file for file, _ in links(ROOT / "README.md")} == set()


@pytest.mark.parametrize("page", ["docs/architecture.md", "CONTRIBUTING.md"])
def test_every_file_that_is_named_exists(page):
    named = re.findall(
        r"`(\w[\w./-]*(?:/|\.(?:py|sql|toml|txt|md|json|yaml|tpl)))`", prose(ROOT / page)
    )
    assert named
    assert [name for name in named if not exists(name)] == []
