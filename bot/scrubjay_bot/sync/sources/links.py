"""Links to sources, as people copy them. No refusal repeats one, since it may hold a credential."""

import re
from pathlib import Path
from typing import NamedTuple
from urllib.parse import SplitResult, parse_qs, quote, unquote, urlsplit

from scrubjay_bot.sync.git import checked_branch, checked_remote
from scrubjay_storage.errors import Invalid
from scrubjay_storage.syncs import Kind

_FORGES = {"github.com", "gitlab.com", "bitbucket.org", "codeberg.org"}
_IN_A_BROWSER = re.compile(
    r"(?P<repository>(?:/(?!-/)[^/]+?){2,}?)(?:\.git)?"
    r"(?:/(?:-/tree|tree|src/branch|src)/(?P<branch>[^/]+)(?P<folder>/.*)?)?"
)
_LONGEST = 1000


class Link(NamedTuple):
    kind: Kind
    address: str
    branch: str | None = None
    folder: str = ""


def parse(link: str, branch: str | None = None, folder: str | None = None) -> Link:
    """A branch or a folder says that it is a repository, where the link alone does not."""
    link = link.strip().strip("<>")
    if len(link) > _LONGEST or not unquote(link).isprintable():
        raise Invalid("That link is too long, or holds a control character.")
    try:
        url = urlsplit(link if "://" in link else f"https://{link}")
    except ValueError:
        url = urlsplit("")
    of_git = branch is not None or folder is not None
    found = _on_disk(link, url, of_git) or _of_a_service(url) or _remote(link, url, of_git)
    if not found:
        raise Invalid(
            "That is not a link to a Notion page or database, a Google Drive folder or a "
            'Confluence Cloud space: use "Copy link" there. For a repository give the address to '
            "clone, ending in .git; for a folder its full path; for mail imaps://USER@HOST/FOLDER."
        )
    if found.kind != "repository":
        if of_git:
            raise Invalid("--branch and --folder are for a git repository.")
        return found
    branch = branch or found.branch
    parts = [part for part in (folder or found.folder).split("/") if part not in ("", ".")]
    if ".." in parts or len(inside := "/".join(parts)) > _LONGEST or not inside.isprintable():
        raise Invalid("--folder must be a folder inside the repository, such as docs.")
    remote = checked_remote(found.address, "sync")
    return Link("repository", remote, branch and checked_branch(branch), inside)


def checked_url(url: str) -> str:
    if len(url) > _LONGEST or not re.fullmatch(r"https?://[^\s/@?#<>|]+(/[^\s?#<>|]*)?", url):
        raise Invalid("--url needs an http or https URL, with no credentials and no query.")
    return url.rstrip("/")


def _on_disk(link: str, url: SplitResult, of_git: bool) -> Link | None:
    if url.scheme == "file":
        link = unquote(url.path)
    path = Path(link)
    if not (link.startswith(("/", "./", "../")) or (link and len(link) < 256 and path.is_dir())):
        return None
    # Not resolved, so that a link such as `current` can be pointed at each new release.
    path = path.resolve() if ".." in path.parts else path.absolute()
    return Link("repository" if of_git or path.suffix == ".git" else "folder", str(path))


def _of_a_service(url: SplitResult) -> Link | None:
    """Of Notion and Drive only the id is kept: the link itself is never opened."""
    host, path, query = url.hostname or "", url.path.rstrip("/"), parse_qs(url.query)
    if url.scheme in ("imap", "imaps"):
        return _mailbox(url)
    if re.search(r"(^|\.)notion\.(so|site|com)$", host):
        # `p` is a page opened on top of a database, and `v` only a view.
        named = query.get("p", [path])[0].replace("-", "").lower()
        if found := re.search(r"[0-9a-f]{32}$", named):
            return Link("notion", found[0])
    elif host == "drive.google.com":
        named = f"/folders/{query['id'][0]}" if "id" in query else path
        if found := re.search(r"/folders/([\w-]{10,100})$", named, re.ASCII):
            return Link("drive", found[1])
    elif re.fullmatch(r"[a-z0-9-]+\.atlassian\.net", host) and (
        found := re.fullmatch(r"(/wiki/spaces/[\w~:.-]+)(/.*)?", unquote(path), re.ASCII)
    ):
        space = f"https://{host}{found[1]}"
        if found[2] not in (None, "/overview", "/pages"):
            raise Invalid(f"That is one page, and a sync takes its whole space. If so: {space}")
        return Link("confluence", space)
    return None


def _mailbox(url: SplitResult) -> Link:
    if url.password is not None:
        raise Invalid("Leave the password out of the link. Set SCRUBJAY_IMAP_PASSWORD instead.")
    server = url.netloc.rpartition("@")[2].lower()
    named = re.fullmatch(r"(?:[\w-]{1,63}(?:\.[\w-]{1,63})*|\[[0-9a-f:]+\])(?::(\d{1,5}))?", server)
    folder = unquote(url.path.strip("/"))
    if not (named and int(named[1] or 0) < 65536 and url.username and folder):
        raise Invalid("Name the user, server and folder: imaps://memory@example.com@HOST/INBOX")
    if url.query or url.fragment:
        raise Invalid("In a folder's name, write ? as %3F and # as %23.")
    folder = "INBOX" if folder.upper() == "INBOX" else folder
    user = quote(unquote(url.username), safe="@+")
    return Link("mailbox", f"{url.scheme}://{user}@{server}/{quote(folder)}")


def _remote(link: str, url: SplitResult, of_git: bool) -> Link | None:
    path = url.path.rstrip("/")
    if url.scheme == "https" and url.netloc in _FORGES:
        shown = _IN_A_BROWSER.fullmatch(path)
        # Only GitLab has groups inside groups, so elsewhere a longer path is a file or an issue.
        if not shown or (url.netloc != "gitlab.com" and shown["repository"].count("/") > 2):
            return None
        remote = f"https://{url.netloc}{shown['repository']}.git"
        return Link("repository", remote, shown["branch"], unquote(shown["folder"] or ""))
    by_ssh = url.scheme == "ssh" or re.match(r"[\w.-]+@[\w.-]+:", link)
    looks_it = by_ssh or url.hostname in _FORGES or path.endswith(".git") or "/_git/" in path
    return Link("repository", link.rstrip("/")) if looks_it or of_git else None
