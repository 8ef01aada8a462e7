from scrubjay_bot.actions import chains
from tests.support.stack import eventually

STUCK = "I lost access to the accounting tool."
WAYS = ["Renew the API key", "Skip tonight's run"]


def report(agent, summary=STUCK, **more):
    reply = agent.post("/v1/blockers", json={"summary": summary, "options": WAYS, **more})
    assert reply.status_code == 202, reply.text
    return f"/v1/blockers/{reply.json()['id']}"


def chain(world, agent, *steps, **options):
    chains.set_chain(world.team.operator, agent.name, steps, **options)


def test_the_owner_gets_a_card_takes_it_and_the_agent_reads_the_note(world):
    ada = world.user("ada")
    agent = world.agent(ada)
    blocker = report(agent)

    card = world.sees(ada, f"{agent.name} is stuck", STUCK, *WAYS)
    assert card.controls[:4] == (*WAYS, "Acknowledge", "Resolve")
    world.click(ada, card, "Acknowledge")
    assert agent.get(blocker).json()["status"] == "acknowledged"

    world.click(ada, world.sees(ada, f"Acknowledged by {ada.name}"), "Resolve", "New key is set.")
    state = agent.get(blocker).json()
    assert (state["owner"], state["resolution"]["note"]) == (ada.name, "New key is set.")
    assert [(d["person"], d["route"], d["status"]) for d in state["deliveries"]] == [
        (ada.name, world.chat.name, "sent")
    ]


def test_unacknowledged_it_goes_on_and_every_copy_follows(world):
    ada, bob = world.user("ada"), world.user("bob")
    agent = world.agent(ada)
    chain(world, agent, f"{ada.name}:1s", f"{bob.name}:1h")
    blocker = report(agent)
    world.chat.click(bob.id, world.sees(bob, STUCK), WAYS[1])

    assert agent.get(blocker, params={"wait": 60}).json()["resolution"]["option"] == WAYS[1]
    for person in (ada, bob):
        assert "Acknowledge" not in world.sees(person, f"Resolved by {bob.name}").controls


def test_a_call_is_shown_exactly_and_is_allowed_once_or_denied(world):
    ada = world.user("ada")
    agent = world.agent(ada)

    def ask(command):
        body = {"tool": "Bash", "input": {"command": command}}
        return agent.post("/v1/permissions", json=body).json()["status"]

    deploy = "make *all* _now_ `date` <@everyone> > log"
    assert ask(deploy) == ask("make clean") == "waiting"
    card = world.sees(ada, f"{agent.name} asks for permission", deploy)
    assert card.controls[:3] == ("Allow once", "Deny", "Deny because…")
    world.click(ada, card, "Allow once")
    world.click(ada, world.sees(ada, "make clean"), "Deny because…", "Use make tidy.")
    world.sees(ada, f"Denied by {ada.name}", "Use make tidy.")

    assert [ask(deploy), ask(deploy), ask("make clean")] == ["allowed", "waiting", "denied"]
    assert "Deny" not in world.sees(ada, f"Allowed once by {ada.name}", "Used on").controls


def test_closed_dms_pass_it_on_at_once(world):
    ada, bob = world.user("ada"), world.user("bob")
    agent = world.agent(ada)
    chain(world, agent, f"{ada.name}:1h", f"{bob.name}:1h")
    world.chat.close_dms(ada.id)
    blocker = report(agent)

    world.sees(bob, STUCK)
    first = agent.get(blocker).json()["deliveries"][0]
    assert (first["person"], first["status"]) == (ada.name, "failed") and first["error"]


def test_a_snooze_ends_and_a_reassigned_blocker_reaches_its_new_owner(world):
    ada, bob = world.user("ada"), world.user("bob")
    agent = world.agent(ada)
    blocker = report(agent)
    world.click(ada, world.sees(ada, STUCK), "Snooze 1 hour")
    world.sees(ada, f"Snoozed by {ada.name} until")
    world.team.sql("update blockers set due_at = now() where id = %s", blocker.split("/")[-1])

    eventually(lambda: len(world.chat.private(ada.id)) == 2)
    world.click(ada, world.chat.private(ada.id)[-1], "Reassign", bob.id)
    world.sees(bob, STUCK, f"Waiting for {bob.name}")
    assert agent.get(blocker).json()["owner"] == bob.name


def test_a_channel_step_carries_content_only_where_allowed(world):
    ada, bob = world.user("ada"), world.user("bob")
    agent, room = world.agent(ada), world.channel(ada, bob)
    chain(world, agent, f"{world.chat.name}#{room}:1h")
    blocker = report(agent)

    card = world.sees(ada, "is stuck", where=room)
    assert STUCK not in card.text and WAYS[0] not in card.controls
    world.click(bob, card, "Acknowledge")
    world.sees(bob, "you are not in its chain")
    world.click(ada, card, "Acknowledge")
    assert agent.get(blocker).json()["status"] == "acknowledged"

    chain(world, agent, f"{world.chat.name}#{room}:1h", with_content=True)
    report(agent, "The disk is full.")
    world.sees(ada, "The disk is full.", where=room)


def test_a_fix_becomes_a_proposed_lesson_and_a_recurrence_mentions_it(world):
    ada = world.user("ada", admin=True)
    agent = world.agent(ada)
    report(agent)
    world.click(ada, world.sees(ada, STUCK), WAYS[0])
    world.click(ada, world.sees(ada, "Resolved by"), "Propose as a lesson for everyone")

    assert world.sees(ada, "Lesson", agent.name, WAYS[0]).controls[0] == "Approve"
    report(agent)
    world.sees(ada, "happened before", WAYS[0])


def test_a_storm_becomes_a_digest_that_can_be_taken_whole(world):
    ada = world.user("ada")
    agent = world.agent(ada)
    blockers = [report(agent, f"Account {n} is locked.", key=str(n)) for n in range(40)]
    world.team.sql("update deliveries set due_at = now() where digest and due_at is not null")
    world.settle()
    digests = [seen for seen in world.chat.private(ada.id) if "Acknowledge all" in seen.controls]

    assert len(world.chat.private(ada.id)) <= 13
    world.click(ada, digests[-1], "Acknowledge all")
    assert agent.get(blockers[-1]).json()["status"] == "acknowledged"


def test_an_owner_lists_their_blockers_and_opens_one(world):
    ada = world.user("ada")
    assert "no unresolved blockers" in world.dm(ada, "blockers").text
    report(world.agent(ada))
    world.sees(ada, STUCK)
    world.click(ada, world.dm(ada, "blockers"), "Open 1")

    eventually(lambda: sum("Acknowledge" in m.controls for m in world.chat.private(ada.id)) == 2)


def test_someone_going_away_names_a_stand_in_in_chat(world):
    ada, bob = world.user("ada"), world.user("bob")
    assert "not a date" in world.dm(ada, "away until soon").text
    assert bob.name in world.dm(ada, f"away until 2099-01-04, stand-in {bob.name}").text.lower()
    blocker = report(agent := world.agent(ada))

    world.sees(bob, STUCK)
    assert [d["person"] for d in agent.get(blocker).json()["deliveries"]] == [bob.name]
