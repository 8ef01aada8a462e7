"""Knowledge coming in from chat: captured channels, and files dropped on the bot."""

import pytest

from scrubjay_bot.actions import scopes
from tests.support.stack import eventually

TEXT = "The staging database is restored every Sunday night."
QUESTION = "When is the staging database restored?"


@pytest.fixture
def boss(world):
    return world.user("boss", admin=True)


@pytest.fixture
def scope(world):
    scopes.add_scope(world.team.operator, name := world.fresh("team/ops"))
    return name


def held(world, room):
    query = """select text from records join captured on record_id = id
               where capture_id = (select id from captures where channel = %s) order by dated_at"""
    return [row.text for row in world.team.sql(query, room)]


def settled(world, room):
    idle = "select 1 from captures where channel = %s and began_at is null and not wanted"
    eventually(lambda: world.team.sql(idle, room))


def capture(world, boss, room, scope=""):
    world.mention(boss, room, f"capture on {scope}")
    settled(world, room)


def citations(world, user, question=QUESTION):
    return world.agent(user).post("/v1/ask", json={"question": question}).json()["citations"]


def test_a_channel_is_announced_backfilled_and_followed(world, boss, scope):
    ada = world.user("ada", grants={scope: "reader"})
    room = world.channel(boss, ada)
    asked = world.chat.write(boss.id, room, QUESTION)
    reply = world.chat.write(ada.id, room, f"Every Sunday night, @{boss.id}.", thread=asked)
    assert "Only an admin" in world.dm(ada, "captures").text
    capture(world, boss, room, scope)

    world.sees(ada, "I now keep this channel's messages", scope, where=room)
    cited = citations(world, ada)[0]
    assert cited["quote"] == f"Every Sunday night, @{boss.name.title()}."
    assert (cited["author"], cited["scope"]) == (ada.name.title(), scope)
    assert cited["standing"] == "unreviewed" and reply.replace(".", "") in cited["url"]

    world.mention(ada, room, "What should I feed a hamster?")
    world.chat.edit(room, reply, "Every Monday.")
    later = world.chat.write(ada.id, room, "The password is hunter2hunter2")
    eventually(
        lambda: held(world, room) == [QUESTION, "Every Monday.", "The password is [redacted]"]
    )
    world.chat.delete(room, later)
    world.chat.delete(room, asked)
    eventually(lambda: held(world, room) == ["Every Monday."])
    assert "messages: 1 · up to date" in world.dm(boss, "captures").text

    world.mention(boss, room, "capture forget")
    world.sees(ada, "I no longer keep", where=room)
    assert not world.team.sql("select 1 from records where text = 'Every Monday.'")


def test_a_private_channel_is_for_its_members_only_and_so_is_one_made_private(world, boss, scope):
    ada, eve = (world.user(name, grants={scope: "reader"}) for name in ("ada", "eve"))
    closed, opened = world.channel(boss, ada, private=True), world.channel(boss, ada)
    for room in (closed, opened):
        world.chat.write(ada.id, room, TEXT)
    world.mention(boss, closed, f"capture on {scope}")
    world.sees(boss, "for its members alone")
    capture(world, boss, closed)
    assert [c["scope"] for c in citations(world, ada)] == [f"channel/{closed.lower()}"]
    assert citations(world, eve) == []

    capture(world, boss, opened, scope)
    assert [c["scope"] for c in citations(world, eve)] == [scope]
    world.chat.make_private(opened)
    world.chat.write(ada.id, opened, "Now that we are alone.")
    eventually(lambda: held(world, opened) == [TEXT, "Now that we are alone."])
    assert citations(world, eve) == []


def test_what_happened_while_nothing_listened_is_mended(world, boss, scope):
    room = world.channel(boss)
    one, two = (world.chat.write(boss.id, room, text) for text in ("One.", "Two."))
    capture(world, boss, room, scope)
    with world.unheard():
        world.chat.edit(room, one, "One, edited.")
        world.chat.delete(room, two)
        world.chat.write(boss.id, room, "Three.")

    eventually(lambda: held(world, room) == ["One, edited.", "Three."])


def test_a_dropped_file_is_private_unless_another_scope_is_chosen(world, scope):
    ada, bob = (world.user(name, grants={scope: "contributor"}) for name in ("ada", "bob"))

    def drop(name, data, *content_type):
        world.after(lambda: world.chat.drop_file(ada.id, name, data, *content_type))
        return world.chat.private(ada.id)[-1]

    offer = drop("restores.txt", TEXT.encode("utf-16"))
    assert offer.controls[0] == "Only me"
    world.click(ada, offer, scope)
    world.sees(ada, f"restores.txt is now there for {scope}")
    lanes = "select distinct quick from chat_events where event ->> 'action' ^@ 'import:'"
    assert world.team.sql(lanes) == [(False,)], "it must not hold up other clicks"
    assert [(c["quote"], c["source"]) for c in citations(world, bob)] == [
        (TEXT, "uploads/restores.txt")
    ]

    world.click(ada, drop("program.exe", b"MZ\0\0"), "Only me")
    world.sees(ada, "I could not read program.exe")
    assert "not sound or video" in drop("cat.mp4", b"film", "video/mp4").text
    assert drop("board.png", b"\x89PNG", "image/png").controls[0] == "Only me"
    world.click(ada, drop("old.md", b"~~The gate shuts at six.~~"), "Only me")
    world.sees(ada, "Nothing in old.md can be quoted.")
