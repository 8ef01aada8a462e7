"""A Notion page or database, with every page and database inside it."""

import logging
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

import httpx
from notion_client import Client
from notion_client.errors import HTTPResponseError, RequestTimeoutError

from scrubjay_bot.network import deadline, untrusted
from scrubjay_bot.settings import Settings, SetupError
from scrubjay_bot.sync.errors import Broken, Failed, Lost, RateLimited
from scrubjay_bot.sync.retry import SECONDS_A_CALL, Again, patiently
from scrubjay_bot.sync.sources import notion_markdown
from scrubjay_bot.sync.sources.base import Content, Item
from scrubjay_bot.sync.sources.notion_markdown import Json
from scrubjay_storage import syncs

_VERSION = "2026-03-11"
# Notion rounds the time of an edit down to the minute, and our clock is not Notion's.
_SETTLING = timedelta(minutes=3)
_DEEPEST = 50


class Notion:
    def __init__(self, settings: Settings, root: str) -> None:
        token = settings.notion_token.get_secret_value().strip() if settings.notion_token else ""
        if not token or not token.isascii() or not token.isprintable():
            raise SetupError("Set SCRUBJAY_NOTION_TOKEN to the secret of a Notion integration.")
        self._client = Client(
            client=httpx.Client(limits=httpx.Limits(max_keepalive_connections=0)),
            auth=token,
            base_url=settings.notion_api_url.rstrip("/"),
            notion_version=_VERSION,
            # Its own retries cut a long Retry-After short, and pass over 529.
            retry=False,
            logger=logging.getLogger("notion_client"),
            log_level=logging.ERROR,
        )
        self._root = root
        self._inside = {root: True}
        self._names: dict[str, str | None] = {}

    def close(self) -> None:
        self._client.close()

    def root(self) -> Item:
        if found := self._get("page", self._root) or self._get("database", self._root):
            return _item(found)
        raise Lost(
            "Notion does not show the page: it is in the trash, or is not shared with the "
            "integration (••• → Connections)."
        )

    def children(self, item: Item, noted: Sequence[str]) -> Iterator[Item]:
        self._inside[item.id] = True
        found = (
            self._rows(item.raw)
            if item.is_folder
            else (self._get(*child.split(":")) for child in noted)
        )
        # A page may have moved since it was noted, or be shown here but live elsewhere.
        return (_item(child) for child in found if child and self._is_under_root(child))

    def fetch(self, item: Item) -> Content:
        page, every = item.raw, list[Json]()
        edited = datetime.fromisoformat(page["last_edited_time"])
        settled = datetime.now(UTC) - edited > _SETTLING
        blocks = self._blocks(item.id, every, 0)
        if blocks is None:
            raise Broken("Notion would not give the content of a page.")
        body = list(
            filter(None, (notion_markdown.properties(page), notion_markdown.markdown(blocks)))
        )
        return Content(
            "\n\n".join([f"# {item.name}", *body]).encode() + b"\n" if body else b"",
            ".md",
            page.get("url") or syncs.link("notion", item.id),
            self._name(page["last_edited_by"]["id"]),
            edited,
            [f"{b['type'].removeprefix('child_')}:{_id(b['id'])}" for b in every if _is_child(b)],
            # A synced block changes with its original, and leaves this page's date alone.
            settled and not any(b.get("synced_block") is not None for b in every),
        )

    def holds(self, item_id: str) -> bool:
        page = self._get("page", item_id)
        return page is not None and self._is_under_root(page)

    def _is_under_root(self, found: Json) -> bool:
        parent = found["parent"]
        kind = next((k for k in ("database", "page", "block") if f"{k}_id" in parent), None)
        if kind is None:
            return False
        above = _id(parent[f"{kind}_id"])
        if above not in self._inside:
            holder = self._get(kind, above)
            self._inside[above] = holder is not None and self._is_under_root(holder)
        return self._inside[above]

    def _blocks(self, holder: str, every: list[Json], depth: int) -> list[Json] | None:
        blocks: list[Json] = []
        for reply in self._pages(self._client.blocks.children.list, holder):
            if reply is None:
                return None
            blocks += (block for block in reply["results"] if "type" in block)
        for block in blocks:
            every.append(block)
            nested = block["has_children"] and not _is_child(block) and depth < _DEEPEST
            original = (block.get("synced_block") or {}).get("synced_from") or {}
            source: str = original.get("block_id") or block["id"]
            inner = nested and self._blocks(source, every, depth + 1)
            block["children"] = inner or []
        return blocks

    def _rows(self, database: Json) -> Iterator[Json | None]:
        """A query ends at 10,000 rows, so the next one starts where it did."""
        for table in database["data_sources"]:
            query: Json = {"sorts": [{"timestamp": "created_time", "direction": "ascending"}]}
            while True:
                last, cut_short = None, False
                for reply in self._pages(self._client.data_sources.query, table["id"], **query):
                    if reply is None:
                        break
                    cut_short |= reply.get("request_status", {}).get("type") == "incomplete"
                    for row in reply["results"]:
                        last = row.get("created_time", last)
                        if row["object"] != "page":  # A wiki holds databases too.
                            yield self._get("database", row["parent"]["database_id"])
                        elif _is_live(row):
                            yield row
                if not cut_short:
                    break
                since = {"timestamp": "created_time", "created_time": {"on_or_after": last}}
                if last is None or query.get("filter") == since:
                    raise Broken("Notion would not list the whole of a database.")
                query["filter"] = since

    def _pages(self, call: Callable[..., Any], of: str, **query: Any) -> Iterator[Json | None]:
        cursor = None
        while True:
            reply = self._ask(call, of, page_size=100, start_cursor=cursor, **query)
            if reply is None and cursor:
                raise Broken("Notion broke off a listing.")
            yield reply
            if reply is None or not reply["has_more"]:
                return
            if reply["next_cursor"] in (None, cursor):
                raise Broken("Notion broke off a listing.")
            cursor = reply["next_cursor"]

    def _get(self, kind: str, object_id: str) -> Json | None:
        found = self._ask(getattr(self._client, f"{kind}s").retrieve, object_id)
        return found if found and _is_live(found) else None

    def _name(self, user: str) -> str | None:
        if user not in self._names:
            # Without the capability to read users, Notion forbids it.
            found = self._ask(self._client.users.retrieve, user, absent=(400, 403, 404))
            self._names[user] = found.get("name") if found else None
        return self._names[user]

    def _ask(
        self, call: Callable[..., Any], of: str, absent: Sequence[int] = (400, 404), **query: Any
    ) -> Json | None:
        """None for what is not there for us. A linked view, or a database asked for as a page,
        gets a `validation_error` rather than a 404."""

        def request() -> Json | None:
            try:
                with deadline(SECONDS_A_CALL):
                    reply: Json = call(of, **query)
            except HTTPResponseError as error:
                ours = error.code in ("object_not_found", "validation_error", "restricted_resource")
                if ours and error.status in absent:
                    return None
                raise _failure(error) from None
            except (RequestTimeoutError, TimeoutError):
                raise Again(Broken("Notion took too long to answer.")) from None
            except (httpx.HTTPError, ValueError) as error:
                if cause := untrusted(error):
                    raise Failed(f"Notion will not do: {cause}.") from None
                raise Again(Failed("Notion could not be reached.")) from None
            return reply

        return patiently(request)


def _failure(error: HTTPResponseError) -> Exception:
    wait = error.headers.get("retry-after")
    if error.status in (429, 529):
        return Again(RateLimited("Notion is limiting how fast it may be read."), wait)
    if error.status == 401:
        return Failed("Notion refused the token. Set a new one as SCRUBJAY_NOTION_TOKEN.")
    if error.status == 403:
        return Broken("Notion forbids it. Check that the integration may read content.")
    broken = Broken(f"Notion answered with error {error.status}.")
    return Again(broken, wait) if error.status >= 500 else broken


def _item(found: Json) -> Item:
    name = notion_markdown.title(found)
    if found["object"] == "database":
        return Item(_id(found["id"]), name, is_folder=True, raw=found)
    # Formulas and rollups change with no edit.
    version = f"{found['last_edited_time']} {notion_markdown.properties(found)}"
    return Item(_id(found["id"]), name, version, raw=found)


def _is_live(found: Json) -> bool:
    """What the integration may not read comes as little more than an id."""
    return "parent" in found and not (found.get("in_trash") or found.get("is_archived"))


def _is_child(block: Json) -> bool:
    return block["type"] in ("child_page", "child_database")


def _id(text: str) -> str:
    return text.replace("-", "")
