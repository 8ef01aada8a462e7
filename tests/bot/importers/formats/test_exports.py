import json
import zipfile
from datetime import UTC, datetime
from pathlib import Path

import pytest

from scrubjay_bot.actions import scopes
from scrubjay_bot.importers import chat_messages, files
from scrubjay_bot.importers.chat_messages import Message
from scrubjay_bot.importers.folder import import_path
from tests.support.files import read, zipped

SAMPLES = Path(__file__).parents[5] / "shared" / "samples"
TS = "1740992400.000100"
AT = datetime(2025, 3, 3, 9, 0, 0, 100, tzinfo=UTC)


def slack_export(inside=""):
    def day(*said):
        return [{"user": "U1", "ts": f"{1740992400 + n}.000100", **m} for n, m in enumerate(said)]

    members = {
        "users.json": [
            {"id": "U1", "name": "wren", "profile": {"real_name": "Wren Lis"}},
            {"id": "U9", "name": "scrubjay", "is_bot": True},
        ],
        "channels.json": [
            {"id": "C1", "name": "łąka"},
            {"id": "C2", "name": "hr", "is_private": 1},
        ],
        "groups.json": [{"id": "G1", "name": "board"}],
        "dms.json": [{"id": "D1"}],
        "mpims.json": [{"id": "G2", "name": "mpdm-a--b-1"}],
        "łąka/2025-03-03.json": day(
            {"text": "Ask <@U1> in <#C1>", "attachments": [{"text": "A link's preview"}]},
            {"text": "<https://f.example/a?t=xoxe-1-2>", "thread_ts": TS},
            {"text": "<@U1> has joined", "subtype": "channel_join"},
            {"text": "<@U9> where is lunch?"},
            {"text": "Lunch is upstairs.", "user": "U9", "bot_id": "B9"},
            {
                "user": None,
                "bot_id": "B1",
                "username": "CI",
                "attachments": [{"title": "Build passed"}],
            },
            {"text": "No time", "ts": None},
        ),
        "łąka/2025-03-04.json": "[{",
        "board/attachments/plan.md": "Secret.",
    }
    for folder in "hr", "board", "D1", "mpdm-a--b-1", "unlisted":
        members[f"{folder}/2025-03-03.json"] = day({"text": f"Secret of {folder}."})
    return zipped({inside + name: content for name, content in members.items()})


def discord_export(kind="GuildTextChat", guild="7"):
    wren = {"id": "5", "name": "wren", "nickname": "Wren", "isBot": False}
    said = [
        {"content": "Who has the key, <@5>?", "mentions": [wren]},
        {"type": "Reply", "content": "I do.", "reference": {"messageId": "100"}},
        {"type": "GuildMemberJoin", "content": "Joined the server."},
    ]
    common = {"type": "Default", "timestamp": "2025-03-03T10:00:00.12+01:00", "author": wren}
    return json.dumps(
        {
            "guild": {"id": guild, "name": "Birdhouse"},
            "channel": {"id": "8", "type": kind, "name": "ops"},
            "messages": [{**common, "id": str(100 + n), **m} for n, m in enumerate(said)],
        }
    )


@pytest.mark.parametrize("inside", ["", "Birdhouse export/"])
def test_a_slack_export_gives_its_public_messages_and_accounts_for_the_rest(inside):
    found, said = read("slack.zip", slack_export(inside))
    assert [(r.author, r.text, r.outside) for r in found] == [
        ("Wren Lis", "Ask @Wren Lis in #łąka", None),
        ("Wren Lis", "https://f.example/a", None),
        ("CI", "Build passed", "other"),
    ]
    assert (found[0].dated_at, found[1].said.parent) == (AT, found[0].origin)
    assert found[0].url == "https://slack.com/archives/C1/p1740992400000100"
    said = {name.replace(f"slack.zip/{inside}", ""): cause for name, cause in said.items()}
    assert said.pop("łąka/2025-03-04.json").startswith("it is damaged")
    assert said == {
        "D1": "it is a direct message (id D1)",
        "board": "it is a private channel (id G1)",
        "hr": "it is a private channel (id C2)",
        "mpdm-a--b-1": "it is a group direct message (id G2)",
        "unlisted": "it lies in a Slack export that does not list it as a channel",
        chat_messages.NOTICES: 1,
        chat_messages.OWN_TALK: 2,
        "damaged messages in łąka/2025-03-03.json": 1,
    }


def test_live_capture_a_zip_and_its_unpacked_copy_make_no_duplicates(team, docs, tmp_path):
    live = Message("slack", "C1", "łąka", TS, None, "Wren Lis", AT, "Ask @Wren Lis in #łąka", None)
    chat_messages.store(team.importer, "system", live)
    (export := tmp_path / "slack.zip").write_bytes(slack_export())
    zipfile.ZipFile(export).extractall(docs)

    first = import_path(team.importer, export, "system", link_base="https://birdhouse.slack.com")
    assert first.counts == {"added": 2, "unchanged": 1}
    assert "--channel ID --scope channel/ID" in "\n".join(first.lines())
    assert team.sql("select url from records")[0].url.startswith("https://birdhouse.slack.com/arch")
    assert import_path(team.importer, docs, "system").counts == {"unchanged": 3}
    assert import_path(team.importer, docs / "D1", "system").counts == {}

    scopes.add_members_scope(team.operator, "G1")
    import_path(team.importer, export, "channel/g1", channels=["board"])
    secrets = "select name, text from records, scopes s where s.id = scope_id and text ~ 'Secret'"
    assert team.sql(secrets) == [("channel/g1", "Secret of board.")]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_discord_export_gives_messages_with_their_links(encoding):
    [question, reply], said = read("ops.json", discord_export().encode(encoding))
    assert (question.text, question.author) == ("Who has the key, @Wren?", "Wren")
    assert question.dated_at == datetime(2025, 3, 3, 9, 0, 0, 120000, tzinfo=UTC)
    assert reply.url == "https://discord.com/channels/7/8/101"
    assert reply.said.parent == question.origin == "ops.json/discord:100"
    assert said == {chat_messages.NOTICES: 1}


def test_what_discord_marks_private_stays_out():
    direct = "Direct Messages - Private - wren [123456789012345678]"
    kinds = ("DirectTextChat", "DirectGroupTextChat", "GuildPrivateThread")
    members = {f"{kind}.json": discord_export(kind) for kind in kinds}
    members |= {"no-server.json": discord_export(guild="0"), f"{direct}.txt": "Secret."}
    members |= {f"{direct}.json_Files/plan.md": "Secret."}
    found, said = read("all.zip", zipped(members))
    assert (found, len(said)) == ([], len(members))


def test_a_later_notion_export_updates_its_pages_whatever_it_is_called(team, docs):
    def export(name, title, days):
        page, rows = "a" * 32, "b" * 32
        properties = "Created by: Wren\nLast edited time: March 2, 2026 6:16 AM"
        members = {
            f"Export-{name}/{title} {page}.md": f"# {title}\n\n{properties}\n\n{days} days.",
            f"Export-{name}/Desks {rows}.csv": "\ufeffName,Desk\nWren,4",
            f"Export-{name}/Desks {rows}_all.csv": "\ufeffName,Desk,Floor\nWren,4,2",
            f"Export-{name}/index.html": "<a>Leave</a>",
        }
        (docs / f"{name}.zip").write_bytes(zipped({f"{name}-Part-1.zip": zipped(members)}))
        return import_path(team.importer, docs / f"{name}.zip", "system").counts

    assert export("march", "Leave", 20) == {"added": 2}
    assert export("april", "Time off", 26) == {"changed": 1, "unchanged": 1}
    rows, page = team.sql("select * from records order by title")
    assert (rows.title, rows.text) == ("Desks", "Name: Wren; Desk: 4; Floor: 2")
    assert (page.author, page.dated_at) == ("Wren", datetime(2026, 3, 2, tzinfo=UTC))
    assert page.url == "https://www.notion.so/" + "a" * 32


@pytest.mark.skipif(not SAMPLES.exists(), reason="the real exports in ../shared are absent")
def test_real_exports_are_read_whole():
    found, said = read("export.zip", (SAMPLES / "slack/export.zip").read_bytes())
    assert (len(found), said) == (147, {chat_messages.NOTICES: 11})
    assert all(r.author and "<@" not in r.text and "xoxe" not in r.text for r in found)
    found, said = read("notion.zip", next(SAMPLES.glob("notion/*.zip")).read_bytes())
    assert {"Journal", "Habit Tracker"} <= {r.title for r in found if r.url} and not said


def test_an_uploaded_export_repeats_and_overrules_no_message_of_the_channel(team):
    def live(id_, text):
        message = Message("discord", "8", "ops", id_, None, "Wren", AT, text, None)
        return chat_messages.store(team.importer, "system", message)

    def upload(name):
        return files.upload(team.add(name), "system", "ops.json", discord_export().encode())

    def held():
        return sorted(row.text for row in team.sql("select text from records"))

    live("100", "Who has the key?")
    first = upload("ada")
    assert first.counts == {"unchanged": 1, "added": 1} and first.left_out and first.notes
    assert upload("bob").counts == {"unchanged": 2}
    assert held() == ["I do.", "Who has the key?"]
    live("101", "I do, today.")
    assert held() == ["I do, today.", "Who has the key?"]


def test_a_deletion_reaches_uploaded_copies_and_keeps_them_out(team):
    ada, export = team.add("ada"), discord_export().encode()
    files.upload(ada, None, "ops.json", export)

    assert chat_messages.delete(team.importer, "discord", "8", "101")
    assert files.upload(ada, None, "ops.json", export).counts == {"unchanged": 1}
    assert team.sql("select count(*) from records") == [(1,)]


def test_a_file_that_breaks_off_is_said_to_be_imported_in_part(team, tmp_path):
    (tmp_path / "ops.json").write_text(discord_export()[:-30])
    summary = import_path(team.importer, tmp_path, "system")

    assert summary.counts["added"] == 2
    assert summary.skipped[0][1].endswith("the part before that was imported")


def test_a_forward_in_an_export_is_its_authors_where_one_is_named():
    shared = {"is_share": True, "author_id": "U2", "author_name": "Jay", "text": "Bins on Monday."}
    day = [
        {"user": "U1", "ts": TS, "text": "", "attachments": [shared]},
        {"user": "U1", "ts": "1740992401.000100", "text": "See:", "attachments": [shared]},
    ]
    users = [{"id": "U1", "name": "wren"}, {"id": "U2", "name": "jay"}]
    members = {"users.json": users, "channels.json": [{"id": "C1", "name": "ops"}]}
    found, _ = read("slack.zip", zipped(members | {"ops/2025-03-03.json": day}))
    assert [(r.author, r.text, r.outside) for r in found] == [
        ("jay", "Bins on Monday.", None),
        ("wren", "See:\n\nForwarded from jay: Bins on Monday.", None),
    ]

    export = json.loads(discord_export())
    export["messages"][0] |= {"content": "", "forwardedMessage": {"content": "Bins on Monday."}}
    [first, _], _ = read("ops.json", json.dumps(export).encode())
    assert (first.author, first.text, first.outside) == (
        "Wren",
        "Forwarded: Bins on Monday.",
        "other",
    )
