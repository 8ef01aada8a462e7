"""Links to Notion pages and Drive folders, as people copy them."""

import re
from urllib.parse import parse_qs, urlsplit

from scrubjay_storage.errors import Invalid
from scrubjay_storage.syncs import Kind


def parse(link: str) -> tuple[Kind, str]:
    """Only the id is kept: the link itself is never opened."""
    link = link.strip().strip("<>")
    try:
        url = urlsplit(link if "://" in link else f"https://{link}")
    except ValueError:
        url = urlsplit("")
    host, path, query = url.hostname or "", url.path.rstrip("/"), parse_qs(url.query)
    if re.search(r"(^|\.)notion\.(so|site|com)$", host):
        # `p` is a page opened on top of a database, and `v` only a view.
        named = query.get("p", [path])[0].replace("-", "").lower()
        if found := re.search(r"[0-9a-f]{32}$", named):
            return "notion", found[0]
    elif host == "drive.google.com":
        named = f"/folders/{query['id'][0]}" if "id" in query else path
        if found := re.search(r"/folders/([\w-]{10,100})$", named, re.ASCII):
            return "drive", found[1]
    raise Invalid(
        "That is not a link to a Notion page or database, or to a Google Drive folder. "
        'Use "Copy link" there.'
    )


def to(kind: Kind, item: str) -> str:
    """By id alone, so that it gives away no title."""
    notion = kind == "notion"
    return f"https://www.notion.so/{item}" if notion else f"https://drive.google.com/open?id={item}"
