import pytest

from scrubjay_bot.actions import people, scopes
from scrubjay_bot.actions.questions import readable_scopes
from scrubjay_storage import chat
from scrubjay_storage.errors import Conflict, Invalid, NotFound


def observe(team, account, name, status="member", platform="slack"):
    with team.gateway.transaction() as tx:
        return chat.observe(tx, platform, {"id": account, "name": name, "status": status})


def test_a_namesake_is_enrolled_as_someone_else(team):
    team.add("ada", admin=True)
    observe(team, "U1", "ada")

    assert [(p.name, p.admin) for p in people.everyone(team.operator)] == [
        ("ada", True),
        ("ada-2", False),
    ]


def test_outsiders_are_not_enrolled(team):
    assert observe(team, "U1", "otto", "outsider") is None
    assert people.everyone(team.operator) == []


def test_adding_an_enrolled_person_under_their_own_name_takes_them_over(team):
    enrolled = observe(team, "U1", "ada")
    team.add("ada", admin=True, slack="U1")

    assert [(p.id, p.admin) for p in people.everyone(team.operator)] == [(enrolled, True)]


def test_someone_elses_account_cannot_be_linked(team):
    team.add("ada", slack="U1")
    with pytest.raises(Conflict, match="is ada's"):
        team.add("bob", slack="U1")
    with pytest.raises(NotFound):
        people.named(team.operator, "bob")


def test_a_platform_cannot_undo_the_operators_word(team):
    guest, gone = team.add("gus", guest=True, slack="U1"), team.add("ada", slack="U2")
    people.deactivate(team.operator, "ada")
    observe(team, "U1", "gus")
    observe(team, "U2", "ada")

    assert readable_scopes(guest) == readable_scopes(gone) == []


def test_leaving_one_platform_keeps_a_person_on_the_other(team):
    ada = team.add("ada", slack="U1", discord="1")
    observe(team, "1", "ada", platform="discord")

    assert observe(team, "1", "ada", "outsider", "discord") is None
    assert "system" in readable_scopes(ada)


def test_merging_keeps_grants_private_notes_and_agents(team):
    team.add("ada2", discord="1", grants={"team/a": "approver", "team/b": "reader"})
    ada = team.add("ada", slack="U1", grants={"team/a": "reader"})
    team.token("nightly", "ada2")
    people.merge(team.operator, "ada2", "ada")

    merged = people.named(team.operator, "ada")
    assert merged.grants == [["team/a", "approver"], ["team/b", "reader"]]
    assert (merged.agents, len(merged.routes)) == (["nightly"], 2)
    assert "private/ada2" in readable_scopes(ada)
    assert "private/ada2" not in readable_scopes(team.add("ada2"))


def test_a_private_scope_cannot_be_granted(team):
    team.add("ada")
    team.add("bob")
    with pytest.raises(Invalid, match="its person alone"):
        scopes.grant(team.operator, "bob", "private/ada", "reader")


def test_an_agent_needs_an_active_owner(team):
    team.add("ada")
    people.deactivate(team.operator, "ada")
    with pytest.raises(NotFound, match="Nobody is called"):
        team.token("nightly", "nobody")
    with pytest.raises(Invalid, match="deactivated"):
        team.token("nightly", "ada")


@pytest.mark.parametrize(
    ("name", "routes", "cause"),
    [
        ("", {}, "cannot be a name"),
        ("a/b", {}, "cannot be a name"),
        ("ada", {"slack": "@ada"}, "Slack member ID"),
        ("ada", {"email": "a@example.com\nBcc: b@example.com"}, "one email address"),
        ("ada", {"webhook": "file:///etc/passwd"}, "http or https"),
    ],
)
def test_bad_input_is_refused_with_its_cause(team, name, routes, cause):
    with pytest.raises(Invalid, match=cause):
        people.add(team.operator, name, routes)


@pytest.mark.parametrize("status", ["guest", "gone"])
def test_unlinking_an_account_does_not_make_a_member(team, status):
    team.add("gus", slack="UGUS")
    team.sql("update identities set status = %s", status)
    people.unlink(team.operator, "gus", "slack")

    assert people.named(team.operator, "gus").membership == status
