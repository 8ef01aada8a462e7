"""Rotations, chains, heartbeats and maintenance windows, all from chat."""

import re

import httpx


def test_an_admin_makes_a_rotation_and_an_owner_puts_it_in_a_chain(world):
    boss, ada, bob = world.user("boss", admin=True), world.user("ada"), world.user("bob")
    agent, ops = world.agent(ada), world.fresh("ops")

    def press(user, card, label, value=""):
        known = {seen.id for seen in world.chat.private(user.id)}
        world.click(user, card, label, value)
        new = [s for s in world.chat.private(user.id) if s.id not in known and s.controls]
        return [s for s in new if "You " not in s.text and "proposes" not in s.text][-1]

    editing = press(boss, world.dm(boss, f"new rotation {ops}"), "Add a person", bob.id)
    editing = press(boss, editing, "Add a person", ada.id)
    world.click(boss, editing, "Next hand-over…", "Monday 9:00")
    world.sees(boss, ops, ", 09:00 ")
    world.sees(bob, f"You are on call for {ops}")

    chain = press(ada, world.dm(ada, f"chain {agent.name}"), "Add a rotation", f"@{ops}")
    [own] = re.findall(r"1\. .*", chain.text)
    step = press(ada, chain, "Change a step…", own)
    assert f"1. @{ops} (now {bob.name})" in press(ada, step, "Remove").text.lower()
    world.click(ada, step, "Remove")
    world.sees(ada, "has changed since")

    agent.post("/v1/blockers", json={"summary": "The ledger is locked."})
    world.click(bob, world.sees(bob, "ledger", "Next: the admins"), "Add a note", "Asked the bank.")
    world.sees(bob, "ledger", f"{bob.name} noted:", "Asked the bank.")

    answer = world.dm(bob, f"who is on call for {ops}?")
    assert f"{bob.name} is on call for {ops} until" in answer.text.lower()
    swapped = press(bob, answer, "Swap my turn with…", ada.id)
    world.sees(ada, f"You are on call for {ops}", "1 blocker is unresolved")
    world.sees(ada, "ledger", "Asked the bank.")
    world.click(bob, swapped, "Undo")
    assert f"{bob.name} is on call" in world.dm(ada, f"rotation {ops}").text.lower()
    covered = world.dm(bob, f"put {ada.name} on call until friday")
    assert f"{ada.name} is on call" in covered.text.lower()


def test_a_heartbeat_is_made_muted_and_given_a_new_url(world):
    ada, job = world.user("ada", grants={"system": "approver"}), world.fresh("backup")
    fix = f"When the {job} repository is locked, run restic unlock."
    world.team.remember(world.team.person(ada.name), "system", fix, "procedure")
    made = world.dm(ada, f"new heartbeat {job} every day grace 30 minutes")
    [url] = re.findall(r"http\S+/ping/\w+", made.text)
    world.stack.indexed()

    assert f"{job} is muted until" in world.dm(ada, f"mute {job} for 2 hours").text
    httpx.post(f"{url}/1", content=f"{job}: repository is already locked", trust_env=False)
    assert world.team.sql("select held from blockers where key = %s", f"heartbeat:{job}") == [
        ("muted",)
    ]
    world.dm(ada, f"unmute {job}")
    world.sees(ada, "failed with exit code 1", "already locked", "may help", "restic unlock")
    httpx.get(url, trust_env=False)
    world.sees(ada, "It recovered by itself")

    world.click(ada, made, "Replace the URL")
    assert httpx.get(url, trust_env=False).status_code == 404
