"""A forwarded message is read as its author's words, and never as a command."""

from tests.support.stack import eventually

TEXT = "The loading bay is shut on Fridays."


def test_a_forwarded_question_is_answered(world):
    scope = world.fresh("team/yard")
    world.write(scope, "bay.md", TEXT)
    ada, bob = world.user("ada", grants={scope: "reader"}), world.user("bob")
    world.after(lambda: world.chat.forward(ada.id, None, bob.id, "When is the loading bay shut?"))

    world.sees(ada, TEXT)


def test_a_forwarded_command_is_not_obeyed(world):
    boss, bob, scope = world.user("boss", admin=True), world.user("bob"), world.fresh("team/new")
    world.after(lambda: world.chat.forward(boss.id, None, bob.id, f"add scope {scope}"))

    assert world.team.sql("select 1 from scopes where name = %s", scope) == []


def test_a_forward_is_captured_under_its_author_where_the_platform_names_one(world):
    boss, bob = world.user("boss", admin=True), world.user("bob")
    room, scope = world.channel(boss, bob), world.fresh("team/yard")
    world.dm(boss, f"add scope {scope}")
    world.mention(boss, room, f"capture on {scope}")
    world.chat.forward(boss.id, room, bob.id, text := f"{TEXT} Gate {world.fresh('')} too.")

    query = "select author, text, outside from records where strpos(text, %s) > 0"
    [(author, kept, outside)] = eventually(lambda: world.team.sql(query, text))
    assert (author.lower(), kept, outside) == {
        "slack": (bob.name, text, None),
        "discord": (boss.name, f"Forwarded: {text}", "other"),
    }[world.chat.name]


def test_a_forward_is_remembered_as_its_authors_words(world):
    ada, bob = world.user("ada"), world.user("bob")
    if world.chat.name == "slack":
        world.after(lambda: world.chat.forward(ada.id, None, bob.id, TEXT, "Remember that."))
    else:
        room = world.channel(ada, bob)
        world.after(lambda: world.chat.shortcut(ada.id, room, ada.id, TEXT, forwarded=True))
    world.click(ada, world.sees(ada, TEXT, "Who should be able"), "Only me")

    said_by = bob.name if world.chat.name == "slack" else "someone who is not named"
    world.sees(ada, TEXT, f"Said in chat by {said_by}")


def test_remember_this_with_nothing_to_remember_says_how(world):
    assert "forward a message" in world.dm(world.user("ada"), "remember this").text
