"""Nobody learns a syntax, and everyone can see what the bot knows and how it is doing."""

from datetime import UTC, datetime

from scrubjay_bot.actions import preferences, scopes
from tests.support.stack import eventually


def test_quiet_hours_and_leave_are_set_in_plain_words_and_undone(world):
    ada, bob = world.user("ada"), world.user("bob")
    year = datetime.now(UTC).year + 1
    world.dm(ada, "my timezone is Europe/Warsaw")
    assert "From 22:00 to 07:00 (Europe/Warsaw)" in world.dm(ada, "quiet 10pm-7am").text
    leave = world.dm(ada, f"I'll be on holiday from 4 to 8 March {year}")
    assert f"From 4 Mar {year}, 00:00 CET until 9 Mar {year}, 00:00 CET" in leave.text
    world.click(ada, leave, "Choose a stand-in", bob.id)
    world.sees(ada, f"go to {bob.name}")

    assert "Your leave and your stand-in are as they were" in world.dm(ada, "undo").text
    world.dm(ada, f"new token {world.fresh('mine')}")
    assert "has no undo" in world.dm(ada, "undo").text
    world.click(ada, leave, "Undo")
    now = preferences.own(world.team.person(ada.name))
    assert (now.away_until, now.stand_in, now.quiet_from.hour) == (None, None, 22)


def test_cards_and_refusals_come_in_the_language_that_a_person_writes(world):
    scopes.add_scope(world.team.operator, scope := world.fresh("team/biuro"))
    ola = world.user("ola", grants={scope: "approver"})
    world.dm(ola, "Czym najlepiej karmić chomika?")
    assert "admin may" not in world.dm(ola, "people").text
    world.agent(ola).post(
        "/v1/proposals", json={"scope": scope, "kind": "fact", "text": "Tea at 4."}
    )
    assert "Approve" not in world.sees(ola, "Tea at 4.").controls
    assert "I don't know" in world.dm(ola, "Was frisst ein Hamster am liebsten?").text


def test_a_file_is_kept_once_opened_from_its_citation_mended_and_removed(world):
    scopes.add_scope(world.team.operator, scope := world.fresh("team/shed"))
    ada, bob = (world.user(name, grants={scope: "contributor"}) for name in ("ada", "bob"))
    text, question = "The ladder hangs on the shed's north wall.", "Where does the ladder hang?"
    for user, name in ((ada, "shed.md"), (bob, "copy.md")):
        world.after(lambda u=user, n=name: world.chat.drop_file(u.id, n, text.encode()))
        world.click(user, world.sees(user, name, "Who should"), scope)
    world.sees(bob, "I already have copy.md")
    assert "uploads/shed.md" in world.dm(bob, "documents about ladders").text

    answer = world.dm(bob, question)
    assert text in answer.text and len(answer.links) == 1
    world.click(bob, answer, "This is wrong", "It was sold.")
    world.click(ada, world.sees(ada, question, text, "It was sold."), "Mark outdated")
    world.sees(bob, question, "as outdated")
    assert text not in world.dm(bob, question).text

    world.click(ada, world.sees(ada, "shed.md is now there"), "Remove")
    assert "I found none" in world.dm(bob, "documents about ladders").text


def test_several_are_approved_at_once_but_none_that_changed_since_it_was_shown(world):
    scopes.add_scope(world.team.operator, scope := world.fresh("team/yard"))
    ada = world.user("ada", grants={scope: "approver"})
    agent, texts = (
        world.agent(ada),
        ["Gates shut at six.", "Sand is in the red bin.", "Dogs stay out."],
    )
    ids = [
        agent.post("/v1/proposals", json={"scope": scope, "kind": "fact", "text": t}).json()["id"]
        for t in texts
    ]
    world.dm(ada, "anything for me to approve?")
    world.click(ada, world.sees(ada, "queue: 1 of 3"), "Show several at once")
    several = world.sees(ada, *texts)
    agent.post(f"/v1/proposals/{ids[2]}/versions", json={"text": "Dogs are welcome."})
    world.click(ada, several, "Approve these 3")

    world.sees(ada, "Approved: 2")
    world.sees(ada, "Nothing was decided", "Dogs are welcome.")
    statuses = [agent.get(f"/v1/proposals/{id_}").json()["status"] for id_ in ids]
    assert statuses == ["approved", "approved", "pending"]


def test_an_admin_has_a_checklist_and_a_report_whose_questions_can_be_answered(world):
    world.team.sql("delete from held_texts")
    boss, ada = world.user("boss", admin=True), world.user("ada")
    room, pet = world.channel(ada), world.fresh("axolotl")
    world.after(lambda: world.chat.open_home(boss.id))
    home = world.chat.home(boss.id) if world.chat.name == "slack" else world.sees(boss)
    assert "Things to try" in home.text and "How am I doing?" in home.controls
    world.mention(ada, room, f"What should I feed the {pet}?")
    thread = world.mention(ada, room, f"what do we feed the {pet}")
    world.dm(ada, "Is my own ferret insured?")

    assert "for admins" in world.dm(ada, "how is the bot doing?").text
    world.dm(boss, "how's the bot doing?")
    report = world.sees(boss, "Questions:", f"1. 2× what do we feed the {pet}")
    assert "ferret" not in report.text
    world.click(boss, report, "Answer 1", "Bloodworms, twice a week.")
    assert world.sees(ada, "Bloodworms", where=room).thread == thread


def test_an_admin_sees_the_syncs_and_starts_a_run(world, tmp_path):
    boss, name = world.user("boss", admin=True), world.fresh("shelf")
    scopes.add_scope(world.team.operator, scope := f"team/{name}")
    (tmp_path / "a.md").write_text("The shelf is oak.")
    world.stack.cli("sync", "add", name, tmp_path, "--scope", scope, "--owner", boss.name)
    worked = "select 1 from syncs where name = %s and worked_at is not null"
    eventually(lambda: world.team.sql(worked, name))
    (tmp_path / "b.md").write_text(text := f"The stool by {name} is ash.")

    assert "Only an admin" in world.dm(world.user("ada"), "syncs").text
    world.click(boss, world.dm(boss, "are the syncs working?"), f"Run {name} now")
    eventually(lambda: world.team.sql("select 1 from records where text = %s", text))
