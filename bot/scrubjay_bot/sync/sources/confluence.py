"""A Confluence Cloud space: its pages, but for those that only some of its readers may view."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

import httpx

from scrubjay_bot.importers.errors import Unreadable
from scrubjay_bot.network import deadline, untrusted
from scrubjay_bot.settings import Settings, SetupError
from scrubjay_bot.sync.errors import Broken, Failed, Lost, RateLimited
from scrubjay_bot.sync.retry import SECONDS_A_CALL, Again, patiently
from scrubjay_bot.sync.sources import confluence_html
from scrubjay_bot.sync.sources.base import Content, Gone, Item

Json = dict[str, Any]

_ME = "rest/api/user/current"
_RESTRICTED = "it is restricted, or lies under something that is"
_UNSEEN = "it lies under something whose restrictions cannot be seen"


class Confluence:
    def __init__(self, settings: Settings, address: str) -> None:
        token = settings.confluence_token.get_secret_value() if settings.confluence_token else ""
        if not token.strip() or not settings.confluence_email:
            raise SetupError(
                "Set SCRUBJAY_CONFLUENCE_EMAIL and SCRUBJAY_CONFLUENCE_TOKEN to an Atlassian "
                "account's address and its API token."
            )
        self._address = address
        site, _, self._key = address.partition("/wiki/spaces/")
        api = (settings.confluence_api_url or site).rstrip("/").removesuffix("/wiki")
        self._client = httpx.Client(
            base_url=f"{api}/wiki/",
            auth=(settings.confluence_email.strip(), token.strip()),
            headers={"Accept": "application/json"},
            limits=httpx.Limits(max_keepalive_connections=0),
            timeout=120,
        )
        self._space = ""
        self._listed: dict[str, Json] = {}
        self._barred: dict[str, str | None] = {}
        self._names: dict[str, str | None] = {}

    def close(self) -> None:
        self._client.close()

    def root(self) -> Item:
        self._require_sign_in()
        for space in self._each("api/v2/spaces"):
            # A link holds the key that a space was last given, and `key` stays its first.
            if self._key in (space["key"], space.get("currentActiveAlias")):
                self._space = space["id"]
                return Item("root", space["name"], is_folder=True)
        raise Lost("Confluence does not show the space: it is gone, or closed to the account.")

    def children(self, item: Item, noted: Sequence[str]) -> Iterator[Item]:
        if not item.is_folder:
            return
        pages = self._each(f"api/v2/spaces/{self._space}/pages", status="current", sort="id")
        self._listed = {page["id"]: page for page in pages}
        for page_id, page in self._listed.items():
            # A restriction makes no new version, so each run asks after every page's.
            refusal: Exception | None
            try:
                cause = self._bar(page)
                refusal = Unreadable(cause) if cause else None
            except Broken as error:
                refusal = error
            yield Item(
                page_id,
                f"page {page_id}" if refusal else page["title"],
                repr((page["version"]["number"], refusal)),
                raw={"refusal": refusal},
                place=f"{self._address}/pages/{page_id}",
            )

    def fetch(self, item: Item) -> Content:
        if item.raw["refusal"]:
            raise item.raw["refusal"]
        if not (page := self._page(item.id, **{"body-format": "storage"})):
            raise Gone
        body = page["body"]["storage"]["value"]
        html = confluence_html.convert(page["title"], body, self._name)
        version = page["version"]
        edited = datetime.fromisoformat(version["createdAt"])
        return Content(html.encode(), ".html", item.place, self._name(version["authorId"]), edited)

    def holds(self, item_id: str) -> bool:
        page = self._page(item_id)
        return page is not None and not self._bar(page)

    def _page(self, page_id: str, **query: str) -> Json | None:
        page = self._get(f"api/v2/pages/{page_id}", **query)
        here = page and (page["status"], page["spaceId"]) == ("current", self._space)
        return page if here else None

    def _bar(self, content: Json) -> str | None:
        """Why it stays out. Confluence reports only an item's own restrictions, so this climbs."""
        if content["id"] not in self._barred:
            self._barred[content["id"]] = self._bar_above(content) or self._own_bar(content["id"])
        return self._barred[content["id"]]

    def _bar_above(self, content: Json) -> str | None:
        # A whiteboard at the top of a space has "0".
        if (above := content.get("parentId")) in (None, "0"):
            return None
        if above not in self._listed and above not in self._barred:
            kind = content.get("parentType") or "page"
            parent = self._get(f"api/v2/{kind}s/{above}")
            self._barred[above] = self._bar(parent) if parent else _UNSEEN
        return self._bar(self._listed.get(above) or {"id": above})

    def _own_bar(self, content_id: str) -> str | None:
        path = f"rest/api/content/{content_id}/restriction/byOperation/read"
        if not (reply := self._get(path, expand="restrictions.user,restrictions.group")):
            return _UNSEEN
        named = any(reply["restrictions"][who]["results"] for who in ("user", "group"))
        return _RESTRICTED if named else None

    def _name(self, account: str) -> str | None:
        if account not in self._names:
            # An account that may not see profiles is forbidden them.
            found = self._ask("rest/api/user", {"accountId": account}, absent=(400, 403, 404))
            self._names[account] = (found and found.get("displayName")) or None
        return self._names[account]

    def _each(self, path: str, **query: str) -> Iterator[Json]:
        cursors: set[str] = set()
        while reply := self._get(path, limit="250", **query):
            yield from reply["results"]
            if not (following := reply.get("_links", {}).get("next")):
                return
            # Only the cursor is taken, so that the token goes to no other address.
            if (cursor := httpx.URL(following).params.get("cursor")) in (None, *cursors):
                break
            cursors.add(cursor)
            query["cursor"] = cursor
        raise Broken("Confluence broke off a listing.")

    def _get(self, path: str, **query: str) -> Json | None:
        """None for what is not there for this account."""
        if (reply := self._ask(path, query, absent=(404,))) is None:
            self._require_sign_in()
        return reply

    def _require_sign_in(self) -> None:
        """A bad token can pass for an anonymous visitor, to whom every page seems deleted."""
        me = self._ask(_ME, {}, absent=(403,))
        if me is None or me.get("type") == "anonymous":
            raise _refused()

    def _ask(self, path: str, query: dict[str, str], absent: Sequence[int]) -> Json | None:
        def request() -> Json | None:
            try:
                with deadline(SECONDS_A_CALL):
                    reply = self._client.get(path, params=query)
                if reply.status_code in absent:
                    return None
                if not reply.is_success:
                    raise _failure(reply)
                return dict(reply.json())
            except (httpx.TimeoutException, TimeoutError):
                raise Again(Failed("Confluence took too long to answer.")) from None
            except (httpx.HTTPError, ValueError) as error:
                if cause := untrusted(error):
                    raise Failed(f"Confluence will not do: {cause}.") from None
                raise Again(Failed("Confluence could not be reached.")) from None

        return patiently(request)


def _refused() -> Failed:
    return Failed(
        "Confluence refused the account. Check SCRUBJAY_CONFLUENCE_EMAIL, and that "
        "SCRUBJAY_CONFLUENCE_TOKEN has not expired. A token with scopes also needs "
        "SCRUBJAY_CONFLUENCE_API_URL."
    )


def _failure(reply: httpx.Response) -> Exception:
    status, wait = reply.status_code, reply.headers.get("retry-after")
    if status == 429:
        return Again(RateLimited("Confluence is limiting how fast it may be read."), wait)
    if status == 401:
        return _refused()
    broken = Broken(f"Confluence answered with error {status}.")
    return Again(broken, wait) if status >= 500 else broken
