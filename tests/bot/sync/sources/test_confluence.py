from contextlib import closing
from datetime import datetime

import pytest

from scrubjay_bot.importers import files
from scrubjay_bot.importers.errors import Empty
from scrubjay_bot.settings import SetupError, load_settings
from scrubjay_bot.sync.errors import Failed
from scrubjay_bot.sync.sources import confluence, confluence_html
from tests.fakes.confluence import SPACE, TOKEN
from tests.fakes.receivers import Drip
from tests.fakes.serving import Reply


def bodies_fetched(site):
    asked = [r.path.rpartition("/")[2] for r in site.requests if "body-format" in r.query]
    site.requests.clear()
    return asked


@pytest.mark.deployment
def test_pages_arrive_with_author_date_and_link_and_only_changes_follow(world, site):
    page = site.page("Leave", "<p>Leave is 26 days.</p>")
    others = [site.page(f"Index {n}", "", page) for n in range(4)]
    assert '"Ops" will be copied' in world.follow(f"{SPACE}/overview")
    assert world.run().startswith("1 added") and len(bodies_fetched(site)) == 5
    assert "1 unchanged" in world.run() and bodies_fetched(site) == []

    site.rewrite(page, "<p>Urlop: 30 dni, żółty wniosek.</p>", by="id-ola")
    site.fail("/pages", Reply(429, {}, {"Retry-After": "0"}), times=2)
    assert "1 changed" in world.run() and bodies_fetched(site) == [page["id"]]
    record = world.records()["Ops/Leave"]
    assert "Urlop: 30 dni, żółty wniosek." in record.text
    assert (record.title, record.author) == ("Leave", "Ola Żak")
    assert record.url == f"{SPACE}/pages/{page['id']}"
    assert record.dated_at == datetime.fromisoformat(page["version"]["createdAt"])

    site.unlisted.add(page["id"])
    assert "still there" in world.failure() and world.records()
    page["status"], others[0]["status"], others[1]["spaceId"] = "archived", "trashed", "90"
    del site.contents[others[2]["id"]]
    assert "1 removed, 1 skipped" in world.run() and not world.records()


def test_restricted_pages_stay_out_and_leave_whatever_they_inherit_it_from(world, site):
    text = "<p>Salaries.</p>"
    top = site.page("Top", "")
    folder = site.page("Folder", "", site.page("Board", "", top, "whiteboard"), "folder")
    inner = site.page("Inner", text, site.page("Between", "", folder))
    own, closed = site.page("Layoffs", text, top), site.page("Closed", text)
    orphan = site.page("Orphan", text, {"id": "1", "type": "page"})
    site.restrict(own, user=["me"])
    world.follow(SPACE)
    said = world.cli("sync", "run", "wiki")
    assert set(world.records()) == {"Ops/Inner", "Ops/Closed"}
    assert {own["id"], orphan["id"]}.isdisjoint(bodies_fetched(site))
    listed = world.cli("sync", "list", "--skipped")
    assert f"pages/{own['id']}" in listed and "cannot be seen" in listed
    assert "Layoffs" not in said + listed

    # None of these makes a new version of a page.
    site.restrict(top, group=["staff"])
    site.restrict(closed, group=["board"])
    assert "1 removed" in world.run() and not world.records()
    site.move(inner, None)
    world.run()
    assert set(world.records()) == {"Ops/Inner"}

    site.restrict(top)
    site.restrict(own)
    site.fail(f"{own['id']}/restriction", Reply(500, {}, {"Retry-After": "0"}))
    assert "error 500" in world.failure() and set(world.records()) == {"Ops/Inner"}


@pytest.mark.deployment
def test_a_token_that_lapses_removes_nothing_and_a_lost_space_goes_after_a_day(world, site):
    page = site.page("Leave", "<p>Leave is 26 days.</p>")
    world.follow(SPACE)
    world.run()
    site.fail(f"{page['id']}/restriction", lambda: setattr(site, "token", "new"), times=1)
    assert "SCRUBJAY_CONFLUENCE_TOKEN" in world.fail_for_a_day() and world.records()
    assert TOKEN not in world.noted()
    site.token = TOKEN
    site.spaces.pop()
    assert "does not show the space" in world.fail_for_a_day() and not world.records()


def test_it_needs_its_settings_and_gives_up_on_a_site_that_drips(site, monkeypatch):
    monkeypatch.setattr(confluence, "SECONDS_A_CALL", 0.1)
    monkeypatch.setattr("scrubjay_bot.sync.retry._TRIES", 1)
    with Drip() as drip, pytest.raises(Failed, match="took too long"):
        monkeypatch.setenv("SCRUBJAY_CONFLUENCE_API_URL", drip.url)
        with closing(confluence.Confluence(load_settings(), SPACE)) as source:
            source.root()
    monkeypatch.delenv("SCRUBJAY_CONFLUENCE_EMAIL")
    with pytest.raises(SetupError, match="SCRUBJAY_CONFLUENCE_EMAIL"):
        confluence.Confluence(load_settings(), SPACE)


def macro(name, body="", **parameters):
    given = (f'<ac:parameter ac:name="{k}">{v}</ac:parameter>' for k, v in parameters.items())
    return f'<ac:structured-macro ac:name="{name}">{"".join(given)}{body}</ac:structured-macro>'


def rich(html):
    return f"<ac:rich-text-body>{html}</ac:rich-text-body>"


def task(status, body):
    parts = f"<ac:task-id>987</ac:task-id><ac:task-status>{status}</ac:task-status>"
    return f"<ac:task>\n{parts}\n<ac:task-body>{body}</ac:task-body></ac:task>"


def test_the_storage_format_reads_as_the_page_shows():
    page = '<ac:link><ri:page ri:content-title="Travel &amp; cars" />{}</ac:link>'
    label = "<ac:plain-text-link-body><![CDATA[the <new> rules]]></ac:plain-text-link-body>"
    code = "<ac:plain-text-body><![CDATA[if a<b && c>d:\n    <go/>]]></ac:plain-text-body>"
    inner = f"<ac:task-list>{task('complete', 'Skis')}</ac:task-list>"
    storage = f"""
    <ac:layout><ac:layout-section><ac:layout-cell>
    <ac:task-list>{task("incomplete", "<span>Winter sports</span>" + inner)}</ac:task-list>
    <p>Ask <ac:link><ri:user ri:account-id="1" /></ac:link> by <time datetime="2024-05-01" />
    about {page.format("")} or {page.format(label)} &ndash; caf&eacute;.</p>
    <p>It costs <span style="text-decoration: line-through;">900</span> 950.
    <ac:placeholder>UNSEEN</ac:placeholder></p>
    {macro("code", code, language="UNSEEN")}{macro("toc", maxLevel="UNSEEN")}
    {macro("warning", rich("<p>Never on Fridays.</p>"), title="Deploys", icon="UNSEEN")}
    {macro("excerpt", rich("<p>UNSEEN</p>"), hidden="true")}
    {macro("include", page=page.format("").replace("Travel", "UNSEEN"))}
    <table><tbody><tr><th>Task</th><th>State</th><th>Paid</th></tr><tr>
    <td>{macro("jira", key="OPS-12", serverId="UNSEEN")}</td>
    <td>{macro("status", title="Done", colour="UNSEEN")}</td>
    <td><ac:emoticon ac:name="cross" ac:emoji-fallback="❌" /></td></tr></tbody></table>
    <ac:adf-extension><ac:adf-node type="decision-list"><ac:adf-node type="decision-item">
    <ac:adf-attribute key="state">UNSEEN</ac:adf-attribute>
    <ac:adf-content>Use trains.</ac:adf-content>
    </ac:adf-node></ac:adf-node><ac:adf-fallback>Use trains.</ac:adf-fallback></ac:adf-extension>
    </ac:layout-cell></ac:layout-section></ac:layout>"""
    html = confluence_html.convert("A <b> title", storage, {"1": "Ada Nowak"}.get)
    (record,) = files.read(html.encode(), "page", "page.html")
    text = " ".join(record.text.split())
    for shown in (
        "A <b> title",
        "[ ] Winter sports",
        "[x] Skis",
        "Ask @Ada Nowak by 2024-05-01 about Travel & cars or the <new> rules – café.",
        "It costs ~~900~~ 950.",
        "if a<b && c>d: <go/>",
        "Deploys Never on Fridays.",
        "Task: OPS-12; State: Done; Paid: ❌",
        "Decision: Use trains.",
    ):
        assert shown in text
    assert "UNSEEN" not in text and "987" not in text and text.count("trains") == 1
    with pytest.raises(Empty):
        confluence_html.convert("Index", macro("children", depth="2"), str)
