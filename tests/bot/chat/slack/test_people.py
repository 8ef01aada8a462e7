import pytest

from scrubjay_bot.actions import scopes
from scrubjay_bot.actions.questions import readable_scopes
from scrubjay_bot.chat import groups
from scrubjay_bot.chat.gateway import LARGE, Account
from scrubjay_bot.chat.roster import Roster
from scrubjay_bot.delivery.courier import Audience, DeliveryError, Destination
from tests.bot.chat.slack.harness import eventually


def test_an_account_is_read_afresh_each_time(slack, gateway, ada):
    expected = Account(ada, "ada", "member", "Ada", "ada@example.com", "Europe/Warsaw")
    assert gateway.account(ada) == expected
    slack.remove_user(ada)
    assert gateway.account(ada).status == "gone"


def test_only_the_workspaces_own_people_are_members(slack, gateway):
    statuses = {kind: slack.add_user(kind, kind) for kind in ("guest", "outsider", "bot")}
    assert gateway.account(statuses["guest"]).status == "guest"
    outsider = gateway.account(statuses["outsider"])
    assert (outsider.status, outsider.email) == ("outsider", None)
    for nobody in (statuses["bot"], "USLACKBOT", "U0NOBODY"):
        assert gateway.account(nobody).status == "gone"


def test_an_outage_is_not_mistaken_for_a_departure(slack, gateway, ada):
    slack.fail_next("users.info", "outage")
    with pytest.raises(DeliveryError):
        gateway.account(ada)


def test_the_directory_lists_every_human_or_raises(slack, gateway):
    expected = {slack.add_user(f"m{number}"): "member" for number in range(8)}
    expected[slack.add_user("gus", "guest")] = "guest"
    expected[left := slack.add_user("left")] = "gone"
    slack.remove_user(left)
    slack.add_user("robot", "bot")
    assert {account.id: account.status for account in gateway.directory()} == expected

    slack.fail_next("users.list", None)
    slack.fail_next("users.list", "outage")
    with pytest.raises(DeliveryError):
        gateway.directory()


@pytest.mark.parametrize("private", [False, True])
def test_the_audience_is_every_human_in_the_channel(slack, gateway, private):
    humans = [slack.add_user(f"m{number}") for number in range(25)]
    humans += [slack.add_user("gus", "guest"), slack.add_user("olga", "outsider")]
    robot, left = slack.add_user("robot", "bot"), slack.add_user("left")
    channel = slack.add_channel("ops", [robot, left, *humans], private=private)
    slack.remove_user(left)
    audience = gateway.audience(Destination(channel), inside=set(humans[:-1]))

    assert audience == Audience(frozenset(humans), public=not private)
    assert slack.calls.count("users.info") == (3 if private else 2)
    assert "users.list" not in slack.calls


def test_a_large_channel_costs_one_call_until_its_members_change(slack, listen):
    slack.methods.page_size = 1000
    crowd = {slack.add_user(f"m{number}") for number in range(LARGE + 1)}
    gus, place = slack.add_user("gus", "guest"), Destination(slack.add_channel("all", list(crowd)))
    gateway = listen().gateway
    eventually(gateway.link.caught_up.is_set)
    gateway.audience(place, crowd)
    before = len(slack.calls)

    assert gateway.audience(place, crowd).accounts == crowd
    assert slack.calls[before:] == ["conversations.info"]
    # Even if the event has not come yet.
    slack.workspace.channels[place.channel].members.append(gus)
    assert gus in gateway.audience(place, crowd).accounts


def test_each_method_has_its_tier(slack, gateway):
    slack.limits.speed = 1
    for _ in range(20):
        gateway._api.call("users.list", patience=0)
    with pytest.raises(DeliveryError) as raised:
        gateway._api.call("users.list", patience=0)

    assert raised.value.retry_after and gateway._api.call("auth.test")["ok"]


def test_someone_who_joins_or_returns_counts_at_once(slack, gateway, ada):
    gus, new = slack.add_user("gus", "guest"), slack.add_user("new", "guest")
    place = Destination(slack.add_channel("ops", [ada, gus], private=True))
    slack.remove_user(gus)
    assert gateway.audience(place).accounts == {ada}
    slack.workspace.users[gus]["deleted"] = False
    slack.join(place.channel, new)
    assert gateway.audience(place).accounts == {ada, gus, new}


def test_another_companys_bot_is_part_of_the_audience(slack, gateway, ada):
    theirs = slack.add_user("theirs", "outsider")
    slack.workspace.users[theirs]["is_bot"] = True
    assert theirs in gateway.audience(Destination(slack.add_channel("ops", [ada, theirs]))).accounts


def test_a_dm_is_seen_by_one_person(gateway, ada):
    assert gateway.audience(gateway.open_dm(ada)) == Audience(frozenset({ada}), public=False)


@pytest.mark.parametrize("flag", ["is_ext_shared", "is_org_shared"])
def test_a_channel_shared_with_unlisted_people_has_no_known_audience(slack, gateway, general, flag):
    slack.workspace.channels[general].flags[flag] = True
    assert gateway.audience(Destination(general)) is None


@pytest.mark.parametrize("method", ["conversations.info", "conversations.members", "users.info"])
def test_a_passing_fault_is_not_taken_for_an_unknown_audience(slack, gateway, general, method):
    slack.fail_next(method, "rate_limit", 30)
    with pytest.raises(DeliveryError) as raised:
        gateway.audience(Destination(general))
    assert not raised.value.permanent


def test_followers_keep_their_scope_through_a_passing_fault_but_not_for_long(
    team, slack, gateway, ada, monkeypatch
):
    follower, channel = team.add("ada", slack=ada), slack.add_channel("ops", [ada], private=True)
    scopes.add_scope(team.operator, "team/ops")
    scopes.follow(team.operator, "team/ops", f"slack#{channel}", "reader")
    followed = groups.Groups(Roster("slack", gateway, team.gateway.on_platform("slack")))
    assert followed.sync("channel", channel)

    for kept_for, reads in (300, True), (0, False):
        monkeypatch.setattr(groups, "KEEP_LAST_LIST", kept_for)
        slack.fail_next("conversations.members", "outage")
        assert not followed.sync("channel", channel)
        assert ("team/ops" in readable_scopes(follower)) == reads


def test_a_channel_the_bot_cannot_see_into_has_no_known_audience(slack, gateway, ada, general):
    slack.hide_members(general)
    assert gateway.audience(Destination(general)) is None
    closed = slack.add_channel("closed", [ada], private=True, with_bot=False)
    assert gateway.audience(Destination(closed)) is None
