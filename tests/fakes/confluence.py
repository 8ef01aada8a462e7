"""Confluence Cloud, as far as reading a space goes. Like the real one, it reports only an item's
own restrictions, and takes a bad token for an anonymous visitor. Listings come in short pages."""

import base64
import itertools
import re
from datetime import UTC, datetime, timedelta

from tests.fakes.serving import LocalServer, Reply

EMAIL, TOKEN = "reader@example.com", "made-up-confluence-token"
SPACE = "https://example.atlassian.net/wiki/spaces/OPS"
_PAGE_SIZE = 3
_PEOPLE = {"id-ada": "Ada Nowak", "id-ola": "Ola Żak"}


class FakeConfluence(LocalServer):
    def __init__(self):
        super().__init__()
        self.token, self.now = TOKEN, datetime(2024, 3, 1, 9, tzinfo=UTC)
        self.spaces = [{"id": f"9{n}", "key": f"S{n}", "name": f"Other {n}"} for n in range(4)]
        self.spaces += [{"id": "7", "key": "OLD", "currentActiveAlias": "OPS", "name": "Ops"}]
        self.contents, self.bodies, self.restrictions, self.unlisted = {}, {}, {}, set()
        self._ids = itertools.count(100)

    def page(self, title, body, parent=None, kind="page"):
        made = str(next(self._ids))
        page = {"id": made, "type": kind, "title": title, "status": "current", "spaceId": "7"}
        self.contents[made] = page | {"version": {"number": 0}}
        self.move(self.contents[made], parent)
        self.rewrite(self.contents[made], body)
        return self.contents[made]

    def move(self, page, parent):
        page |= {"parentId": parent and parent["id"], "parentType": parent and parent["type"]}

    def rewrite(self, page, body, by="id-ada"):
        self.now += timedelta(minutes=1)
        self.bodies[page["id"]] = body
        at = f"{self.now:%Y-%m-%dT%H:%M:%S}.000Z"
        page["version"] = {"number": page["version"]["number"] + 1, "createdAt": at, "authorId": by}

    def restrict(self, page, user=(), group=()):
        """The account is "me", and is in the group "staff"."""
        self.restrictions[page["id"]] = {"user": user, "group": group}

    def _visible(self, content):
        named = [n for names in self.restrictions.get(content["id"], {}).values() for n in names]
        parent = self.contents.get(content["parentId"])
        return (not named or {"me", "staff"} & {*named}) and (not parent or self._visible(parent))

    def answer(self, request):
        basic = base64.b64encode(f"{EMAIL}:{self.token}".encode()).decode()
        known = request.headers["Authorization"] == f"Basic {basic}"
        path, query = request.path.removeprefix("/wiki/"), request.query
        if request.method != "GET":
            raise Reply(405, {})
        if path == "rest/api/user/current":
            return {"type": "known" if known else "anonymous"}
        if path == "api/v2/spaces":
            return _paged(self.spaces if known else [], request)
        seen = {id: each for id, each in self.contents.items() if known and self._visible(each)}
        if path == "rest/api/user" and query["accountId"] in _PEOPLE:
            return {"type": "known", "displayName": _PEOPLE[query["accountId"]]}
        if known and (found := re.fullmatch(r"api/v2/spaces/(\d+)/pages", path)):
            statuses = query.get("status", "current,archived").split(",")
            pages = [
                page
                for page in seen.values()
                if (page["type"], page["spaceId"]) == ("page", found[1])
                and page["status"] in statuses
                and page["id"] not in self.unlisted
            ]
            return _paged(pages, request)
        found = re.fullmatch(r"api/v2/(\w+)s/(\d+)", path)
        if found and seen.get(found[2], {}).get("type") == found[1]:
            body = {"storage": {"value": self.bodies[found[2]], "representation": "storage"}}
            return seen[found[2]] | {"body": body if query.get("body-format") == "storage" else {}}
        found = re.fullmatch(r"rest/api/content/(\d+)/restriction/byOperation/read", path)
        if found and found[1] in seen:
            own = self.restrictions.get(found[1], {"user": (), "group": ()})
            listed = {who: {"results": [{"id": n} for n in names]} for who, names in own.items()}
            return {"operation": "read", "restrictions": listed}
        raise Reply(404, {"errors": [{"status": 404, "code": "NOT_FOUND"}]})


def _paged(results, request):
    if not 1 <= int(request.query.get("limit", 25)) <= 250:
        raise Reply(400, {"errors": [{"status": 400, "code": "INVALID_REQUEST_PARAMETER"}]})
    start = int(request.query.get("cursor", "at+0=").removeprefix("at+").removesuffix("="))
    end = start + _PAGE_SIZE
    links = {"next": f"{request.path}?cursor=at%2B{end}%3D"} if end < len(results) else {}
    return {"results": results[start:end], "_links": links}
