import pytest

from scrubjay_bot.sync.sources import links
from scrubjay_storage.errors import Invalid

ID = "0123456789abcdef0123456789abcdef"
SPACE = "https://acme.atlassian.net/wiki/spaces/OPS"
HUB, LAB = "https://github.com/acme/notes", "https://gitlab.com/acme/ops/notes"


@pytest.mark.parametrize(
    "link",
    [
        f"https://www.notion.so/acme/Cafe-{ID}?pvs=4#{'f' * 32}",
        f" <https://acme.notion.site/{ID.upper()}/> ",
        f"https://app.notion.com/p/{ID}",
        f"notion.so/{'e' * 32}?v={'f' * 32}&p={ID}",
        f"https://drive.google.com/open?id={ID}",
    ],
)
def test_of_notion_and_drive_only_the_id_is_kept(link):
    assert links.parse(link).address == ID


@pytest.mark.parametrize(
    ("link", "expected"),
    [
        (f"{SPACE}/overview?homepageId=1", ("confluence", SPACE)),
        (f"{HUB}/", ("repository", f"{HUB}.git")),
        ("github.com/acme/notes.git", ("repository", f"{HUB}.git")),
        (f"{HUB}/tree/main/docs/a%20b", ("repository", f"{HUB}.git", "main", "docs/a b")),
        (f"{LAB}/-/tree/next?ref_type=heads", ("repository", f"{LAB}.git", "next")),
        ("git@example.com:acme/notes", ("repository", "git@example.com:acme/notes")),
        ("https://example.com/notes.git", ("repository", "https://example.com/notes.git")),
        ("/srv/notes.git/", ("repository", "/srv/notes.git")),
        ("/srv/team notes/", ("folder", "/srv/team notes")),
        ("file:///srv/team%20notes", ("folder", "/srv/team notes")),
        ("imaps://a%40x.org@Mail.X.org/inbox", ("mailbox", "imaps://a@x.org@mail.x.org/INBOX")),
        ("imap://a@x.org:1143/Ops/Ż 1/", ("mailbox", "imap://a@x.org:1143/Ops/%C5%BB%201")),
    ],
)
def test_links_are_read_as_people_copy_them(link, expected):
    assert links.parse(link) == links.Link(*expected)


def test_a_branch_or_a_folder_makes_a_repository_of_a_path_and_is_refused_elsewhere():
    assert links.parse("/srv/notes", "main", "./docs/") == (
        "repository",
        "/srv/notes",
        "main",
        "docs",
    )
    with pytest.raises(Invalid, match="are for a git repository"):
        links.parse(SPACE, "main")
    with pytest.raises(Invalid, match="inside the repository"):
        links.parse(HUB, folder="../docs")
    with pytest.raises(Invalid, match="cannot be a branch"):
        links.parse(HUB, "--all")


@pytest.mark.parametrize(
    ("link", "cause"),
    [
        ("", "not a link"),
        ("http://[", "not a link"),
        (f"https://notion.so.example/{ID}", "not a link to a Notion page"),
        (f"drive.google.com/file/d/{ID}/view", "not a link"),
        ("https://acme.atlassian.net.example/wiki/spaces/OPS", "not a link"),
        (f"{HUB}/blob/main/README.md", "not a link"),
        (f"{LAB}/-/blob/main/README.md", "not a link"),
        (f"{SPACE}/pages/12/Leave", "takes its whole space"),
        ("https://me:hunter2@github.com/acme/notes", "SCRUBJAY_GIT_READ_TOKEN"),
        ("imaps://me:hunter2@x.org/INBOX", "SCRUBJAY_IMAP_PASSWORD"),
        ("imaps://me:hunter2/x@x.org/INBOX", "Name the user"),
        ("imaps://me@x.org", "Name the user"),
        ("imaps://me@x.org:99999/INBOX", "Name the user"),
        ("imaps://me@x.org/IN%0D%0ABOX", "control character"),
    ],
)
def test_other_links_are_refused_without_being_repeated(link, cause):
    with pytest.raises(Invalid, match=cause) as refusal:
        links.parse(link)
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize("url", ["ftp://x.org", "https://me:pw@x.org/a", "https://x.org/a?key=1"])
def test_a_url_for_links_holds_no_credential(url):
    with pytest.raises(Invalid, match="no credentials"):
        links.checked_url(url)
