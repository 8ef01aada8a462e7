from concurrent.futures import ThreadPoolExecutor

from scrubjay_bot.actions import blockers, people

NOTE = "Pulled 12 invoices. I lost access to the ledger. Renew the key, or skip tonight."


def report(http, summary="I lost access.", **fields):
    return http.post("/v1/blockers", json={"summary": summary, **fields}).raise_for_status().json()


def propose(http, text, scope="system", **fields):
    return http.post(
        "/v1/proposals", json={"scope": scope, "kind": "status", "text": text, **fields}
    )


def blockers_sent(run):
    run.work()
    return [ping for ping in run.pings if ping.delivery.blockers]


def test_repeats_fold_without_a_ping_even_when_they_race(run, http):
    with ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(lambda n: report(http, f"HTTP 403 on run {n}"), range(8)))
    assert sorted(reply["count"] for reply in replies) == list(range(1, 9))
    assert run.work() == ["ada"]

    others = [
        report(http, "HTTP 500 on run 1"),
        report(http, "HTTP 403 on run 1", scope="client/b"),
    ]
    assert len({reply["id"] for reply in replies + others}) == 3


def test_a_key_folds_any_words_and_a_recurrence_mentions_the_fix(run, http):
    first = report(http, key="k", options=["Renew"])
    assert report(http, "Other words.", key="k")["id"] == first["id"]
    run.act("ada", first["id"], "resolve", option=0, note="In the portal")

    again = report(http, key="k")
    assert again["id"] != first["id"] and again["last_fix"] == "Renew: In the portal"


def test_a_repeat_may_bring_the_first_ways_out_but_never_replaces_them(http):
    offered = [report(http, options=ways)["options"] for ways in ([], ["Renew"], ["Skip"], None)]
    assert offered == [[], ["Renew"], ["Renew"], ["Renew"]]


def test_a_report_sent_again_counts_once_even_after_the_resolution(run, http):
    first = report(http, report_id="r1")
    run.act("ada", first["id"], "resolve")
    again = report(http, report_id="r1")
    assert (again["id"], again["count"], again["status"]) == (first["id"], 1, "resolved")


def test_an_agent_neither_folds_into_nor_reads_anothers_blocker(run, http):
    theirs = blockers.raise_blocker(run.team.agent("other", "ada"), "x", key="k", report_id="r")
    assert report(http, key="k", report_id="r")["id"] != theirs.id
    assert http.get(f"/v1/blockers/{theirs.id}").status_code == 404


def test_secrets_are_not_stored(run, http):
    leak = "password=hunter2"
    long = ("token=a " * 250).strip()
    blocker = report(http, leak, detail=f"{long} {long[:1900]} {leak}", options=[leak], key=leak)
    run.act("ada", blocker["id"], "resolve", note=leak)
    assert report(http, long)["summary"].startswith("token=[redacted]")
    assert "hunter2" not in str(run.team.sql("select * from blockers"))


def test_a_note_that_says_it_is_stuck_reaches_the_owner_first_and_once(run, http):
    run.chain("bob:1h")
    assert [propose(http, NOTE.replace("12", n)).status_code for n in "34"] == [201, 201]

    [ping] = blockers_sent(run)
    assert ping.delivery.person == "ada" and "Renew the key" in ping.text
    assert (ping.delivery.blockers[0].summary, ping.delivery.blockers[0].count) == (
        "I lost access to the ledger.",
        2,
    )


def test_the_owner_is_told_even_when_the_proposal_is_refused(run, http):
    assert propose(http, NOTE, scope="client/lost").is_client_error
    assert http.post("/v1/proposals/none/versions", json={"text": "I am stuck."}).is_client_error
    blockers_sent(run)
    run.after(minutes=15)
    run.after(minutes=15)

    shown = {(p.delivery.person, p.delivery.blockers[0].summary) for p in blockers_sent(run)}
    assert shown == {
        ("ada", "I lost access to the ledger."),
        ("ada", "I am stuck."),
        ("root", None),
    }


def test_a_revision_counts_and_an_attended_run_does_not(run, http):
    memory = propose(http, NOTE, unattended=False).json()["id"]
    propose(http, "If the key has expired, renew it.")
    assert blockers_sent(run) == []

    http.post(f"/v1/proposals/{memory}/versions", json={"text": "Czekam na nowe hasło."})
    assert [ping.delivery.blockers[0].scope for ping in blockers_sent(run)] == ["system"]


def link(run):
    return f"/blockers/{run.pings[-1].delivery.link_token}"


def test_opening_a_link_changes_nothing_and_its_form_resolves(run, http):
    blocker = run.report("<script>x</script>", options=["Renew", "Skip"])
    run.work()
    del http.headers["Authorization"]
    everything = "select b::text, d::text from blockers as b, deliveries as d"
    before = run.team.sql(everything)
    page = http.get(link(run), params={"action": f"ack:{blocker}"})
    http.head(link(run))
    assert run.team.sql(everything) == before
    assert "&lt;script&gt;" in page.text and "<script>" not in page.text

    form = {"action": f"way:{blocker}:1", "note": "Just tonight"}
    assert "Resolved by ada" in http.post(link(run), data=form, follow_redirects=True).text
    assert (run.read(blocker).resolved_option, run.read(blocker).resolved_note) == (
        "Skip",
        "Just tonight",
    )
    assert http.post(link(run), data=form).status_code == 409


def test_a_link_that_is_altered_expired_or_no_longer_theirs_does_nothing(run, http):
    other = run.report(key="other")
    run.work()
    blocker = run.report()
    run.work()
    good = link(run)

    def dead(path):
        posted = http.post(path, data={"action": f"ack:{blocker}"})
        return (http.get(path).status_code, posted.status_code) == (404, 404)

    assert dead(good[:-1] + ("1" if good[-1] == "0" else "0")) and dead(good[:-1])
    assert http.post(good, data={"action": f"ack:{other}"}).status_code == 404
    for action in ("", "ack", f"reassign:{blocker}", f"way:{blocker}:7", f"lesson:{blocker}"):
        assert http.post(good, data={"action": action}).status_code == 422
    people.unlink(run.team.operator, "ada", "email")
    assert dead(good)
    people.link(run.team.operator, "ada", {"email": "ada@example.com"})
    run.after(days=7, seconds=-1)
    assert http.get(good).is_success
    run.after(seconds=1)
    assert dead(good)
    assert {run.read(b).status for b in (blocker, other)} == {"open"}


def test_a_digests_link_opens_each_blocker_and_takes_the_rest(run, http):
    held = [run.report(key=str(number)) for number in range(13)][10:]
    run.after(seconds=10)
    [digest] = [ping.delivery for ping in run.pings if len(ping.delivery.blockers) > 1]
    path = f"/blockers/{digest.link_token}"
    assert f'href="?blocker={held[0]}"' in http.get(path).text
    assert f'value="resolve:{held[0]}"' in http.get(path, params={"blocker": held[0]}).text

    http.post(path, data={"action": f"resolve:{held[0]}"})
    http.post(path, data={"action": "ackall:"})
    assert [run.read(b).status for b in held] == ["resolved", "acknowledged", "acknowledged"]
