from datetime import UTC, datetime

import pytest

from scrubjay_bot.actions import erasure
from scrubjay_bot.settings import SetupError
from tests.fakes.notion import TOKEN, error, rich


@pytest.fixture
def home(world, wiki):
    page = wiki.page("Handbook", "Welcome.")
    assert '"Handbook" will be copied into team/ops' in world.follow(page["url"] + "?pvs=4")
    return page


def reads(wiki):
    """The pages and blocks whose content was fetched since this was last asked."""
    paths = {r.path.split("/")[3] for r in wiki.requests if r.path.endswith("/children")}
    wiki.requests.clear()
    return paths


def test_nested_pages_and_rows_arrive_with_author_date_and_link(world, wiki, home):
    toggle = wiki.block(home, "toggle", "More")
    leave = wiki.page("Leave", *(f"Rule {n}." for n in range(7)), parent=toggle)
    clients = wiki.database("Clients", leave)
    wiki.database("A view of something else", home, linked=True)
    wiki.rewrite(leave, "Rule 0.", by="Ola Żak")
    wiki.query_limit = 4
    for n in range(9):
        wiki.page(f"Client {n}", parent=clients, Rate={"type": "number", "number": 100 + n})
    wiki.page("Elsewhere", "Not chosen.")

    assert "11 added, 0 changed" in world.cli("sync", "run", "wiki")
    held = world.records()
    page = held["Handbook/Leave"]
    assert (page.author, page.url) == ("Ola Żak", leave["url"])
    assert page.dated_at == datetime.fromisoformat(leave["last_edited_time"])
    assert page.text == "# Leave\n\n" + "\n\n".join(f"Rule {n}." for n in range(7)) + "\n"
    assert held["Handbook/Leave/Clients/Client 8"].text == "# Client 8\n\n- Rate: 108\n"


def test_blocks_and_properties_read_as_their_words(world, wiki, home):
    properties = {
        "Date": {"type": "date", "date": {"start": "2020-01-01", "end": "2020-01-05"}},
        "Owner": {"type": "people", "people": [{"name": "Ola"}, {"object": "user", "id": "1"}]},
        "Paid": {"type": "formula", "formula": {"type": "boolean", "boolean": False}},
        "Stage": {"type": "select", "select": None},
        "Scan": {"type": "files", "files": [{"name": "a", "file": {"url": "https://x/?signed"}}]},
    }
    page = wiki.page("Trip", parent=wiki.database("Trips", home), **properties)
    wiki.block(page, "heading_1", "Plan")
    wiki.block(wiki.block(page, "numbered_list_item", "Pack"), "to_do", "Passport", checked=True)
    wiki.block(page, "numbered_list_item", rich_text=rich("Fly", strikethrough=True))
    wiki.block(page, "image", caption=rich("The map"), file={"url": "https://x/?signed"})
    wiki.block(page, "unsupported")
    table = wiki.block(page, "table", has_column_header=True)
    for row in (["Day", "Cost"], ["Mon | Tue", "40"]):
        wiki.block(table, "table_row", cells=[rich(cell) for cell in row])
    wiki.may_read_users = False
    world.run()
    record = world.records()["Handbook/Trips/Trip"]
    assert record.text == (
        "# Trip\n\n- Date: 2020-01-01 to 2020-01-05\n- Owner: Ola\n- Paid: no\n\n## Plan\n\n"
        "1. Pack\n\n   - [x] Passport\n\n2. ~~Fly~~\n\nThe map\n\n"
        "| Day | Cost |\n| --- | --- |\n| Mon \\| Tue | 40 |\n"
    )
    assert (record.author, record.dated_at.year) == (None, 2024)


def test_only_what_changed_or_may_have_is_fetched_again(world, wiki, home):
    deep = wiki.page("Deep", "Old words.", parent=wiki.page("Middle", "Text.", parent=home))
    world.run()
    reads(wiki)
    assert "3 unchanged" in world.run() and not reads(wiki)

    wiki.now = datetime.now(UTC)
    for words in ("New words.", "Newer words, within the same minute."):
        wiki.rewrite(deep, words)
        assert "1 changed, 2 unchanged" in world.run() and len(reads(wiki)) == 1
        assert words in world.records()["Handbook/Middle/Deep"].text
    world.wait(days=8)
    assert "3 unchanged" in world.run() and len(reads(wiki)) == 3


def test_a_synced_block_follows_its_original(world, wiki, home):
    original = wiki.block(wiki.page("Elsewhere"), "synced_block", synced_from=None)
    wiki.block(original, "paragraph", "Doors open at eight.")
    wiki.page("Not ours", "It lives elsewhere.", parent=original)
    wiki.block(home, "synced_block", synced_from={"block_id": original["id"]})
    world.run()
    wiki.rewrite(original, "Doors open at nine.")
    world.run()
    assert ["at nine" in record.text for record in world.records().values()] == [True]


def test_trashed_moved_archived_and_unshared_pages_go_with_what_is_inside(world, wiki, home):
    pages = {n: wiki.page(n, "Text.", parent=home) for n in ("Trash", "Move", "Hide", "Stay")}
    for page in pages.values():
        wiki.page("Inner", "Text.", parent=page)
    row = wiki.page("Row", "Text.", parent=wiki.database("Table", home))
    world.run()
    pages["Trash"]["in_trash"] = row["is_archived"] = True
    wiki.move(pages["Move"], wiki.block(wiki.page("Elsewhere"), "toggle", "More"))
    wiki.unshared.add(pages["Hide"]["id"])
    assert "7 removed" in world.run()
    assert set(world.records()) == {"Handbook", "Handbook/Stay", "Handbook/Stay/Inner"}


def test_an_empty_or_failed_listing_removes_nothing_and_the_rest_goes_on(world, wiki, home):
    table = wiki.database("Table", home)
    wiki.page("Row", "Text.", parent=table)
    later = wiki.page("Later", "Old.", parent=home)
    world.run()
    wiki.unlisted.add(table["data_sources"][0]["id"])
    assert "left out what is still there" in world.failure()
    wiki.fail("/query", error(503, "service_unavailable", 0))
    wiki.rewrite(later, "New.")
    assert "error 503" in world.failure()
    assert len(world.records()) == 3 and "New." in world.records()["Handbook/Later"].text


def test_a_short_rate_limit_is_waited_out_and_a_long_one_resumed(world, wiki, home):
    wiki.page("First", "Text.", parent=home)
    last = wiki.page("Last", "Text.", parent=home)["id"].replace("-", "")
    wiki.fail("/pages/", error(429, "rate_limited", 0), times=2)
    wiki.fail("/users/", error(529, "service_overload", 0), times=1)
    wiki.fail(f"{last}/children", error(429, "rate_limited", 7200), times=1)
    assert "limiting" in world.failure()
    (waiting,) = world.team.sql("select failures, due_at from syncs")
    assert waiting.failures == 0 and (waiting.due_at - world.now).total_seconds() == 7200
    reads(wiki)
    assert world.run().startswith("1 added") and reads(wiki) == {last}


def test_an_expired_token_keeps_everything_and_reaches_the_owner(world, wiki, home):
    world.run()
    wiki.token = "another"
    for _ in range(3):
        world.wait(days=1)
        world.failure()
    assert world.work() == ["bob"] and "SCRUBJAY_NOTION_TOKEN" in world.pings[-1].text
    assert TOKEN not in world.pings[-1].text and world.records()
    wiki.token = TOKEN
    world.run()
    assert world.blockers() == []


def test_a_lost_root_is_reported_then_removed_after_a_day_and_comes_back(world, wiki, home):
    world.run()
    wiki.unshared.add(home["id"])
    for _ in range(3):
        world.failure()
    assert "not shared" in world.blockers()[0] and world.records()
    world.wait(days=1)
    world.failure()
    assert not world.records()
    wiki.unshared.clear()
    assert world.run().startswith("1 added") and not world.blockers()


def test_an_erased_page_stays_out_even_once_edited(world, wiki, home):
    world.run()
    erasure.erase(world.people["root"], "record", "1")
    wiki.rewrite(home, "Welcome again.")
    assert "1 skipped" in world.run() and not world.records()
    assert "an admin has erased it" in world.cli("sync", "list", "--skipped")


def test_a_database_can_be_the_root_and_an_unshared_page_is_refused_at_once(world, wiki):
    table = wiki.database("Clients")
    wiki.page("Acme", "Pays late.", parent=table)
    world.follow(f"{table['url']}?v={'a' * 32}")
    world.run()
    assert set(world.records()) == {"Clients/Acme"}
    with pytest.raises(SetupError, match="not shared with the integration"):
        world.follow(f"https://www.notion.so/{'b' * 32}", name="other")
