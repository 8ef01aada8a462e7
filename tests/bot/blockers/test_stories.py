"""What a card tells beyond the report: who is next, its past, and the memory's advice."""

from scrubjay_bot.actions import advice, blockers, erasure
from scrubjay_bot.cards.blockers import blocker_card
from scrubjay_bot.cards.plain import as_text

RENEW = "If the accounting tool rejects our key, make a new one under Connected apps."


def card(run, name, blocker):
    return as_text(blocker_card(blockers.story(run.people[name], blocker)))


def test_it_says_who_is_next_what_has_happened_and_what_fixed_it_before(run, http):
    run.chain("ada:10m", "bob:1h")
    run.act("ada", run.report(key="k"), "resolve", note="Renewed the key.")
    for _ in range(4):
        run.after(days=1)
        run.report(key="k")
        blockers.resolve_own(run.agent, key="k")
    blocker = run.report(key="k")
    run.work()
    assert "Next: bob, on 14 Jan 2040, 12:10 UTC." in run.pings[-1].text
    assert "before, 5 times" in run.pings[-1].text and "> Renewed the key." in run.pings[-1].text

    run.after(minutes=10)
    assert "Next: the admins, on 14 Jan 2040, 13:10 UTC." in run.pings[-1].text
    link = f"/blockers/{run.pings[-1].delivery.link_token}"
    note = {
        "action": f"note:{blocker}",
        "note": "<b>See</b> https://example.com/a?b=1&c. password=hunter2",
    }
    page = http.post(link, data=note, follow_redirects=True).text
    assert '&lt;b&gt;See&lt;/b&gt; <a href="https://example.com/a?b=1&amp;c"' in page
    assert page.index("<button") < page.index("Renewed the key.") and "hunter2" not in page
    assert run.read(blocker).status == "open"

    run.after(minutes=1)
    run.act("bob", blocker, "acknowledge")
    lines = [
        line.partition(", ")[2]
        for line in card(run, "ada", blocker).splitlines()
        if line.startswith("14 Jan")
    ]
    assert lines[-5:] == [
        "12:00 UTC · raised",
        "12:00 UTC · sent to ada",
        "12:10 UTC · sent to bob",
        "12:10 UTC · bob noted:",
        "12:11 UTC · bob took it",
    ]


def test_a_procedure_that_fits_is_shown_to_those_who_may_read_it(run, models):
    run.team.grant("ada", "team/finance", "approver")
    run.chain("ada:1m", "bob:1h")
    ada = run.people["ada"]
    procedure = run.team.remember(ada, "team/finance", RENEW, "procedure")
    run.team.remember(ada, "team/finance", "The accounting tool rejects keys on Sundays.", "fact")
    run.team.index(models)
    run.work()
    run.pings.clear()
    blocker, other = (
        run.report("The accounting tool refuses my key."),
        run.report("The fan is loud."),
    )

    # An email cannot be redrawn, so it waits for the advice, though for a second at most.
    assert run.work() == [] and advice.advise_batch(run.team.worker, models) == 2
    assert run.work() == ["ada", "ada"] and sum(RENEW in ping.text for ping in run.pings) == 1
    assert [RENEW in card(run, *seen) for seen in (("ada", blocker), ("bob", blocker))] == [
        True,
        False,
    ]
    assert "may help" not in card(run, "ada", other) + card(run, "bob", blocker)
    run.report("The worker that advises is down.")
    assert run.after(seconds=1) == ["ada"]

    assert "A card sent to ada by email" in erasure.erase(
        run.people["root"], "memory", procedure.id
    )
    assert "may help" not in card(run, "ada", blocker)
