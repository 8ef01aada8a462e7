import pytest

from scrubjay_bot.chat.gateway import Account
from scrubjay_bot.delivery.courier import Audience, DeliveryError, Destination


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
    assert gateway.audience(Destination(channel)) == Audience(frozenset(humans), public=not private)
    assert slack.calls.count("users.info") == 1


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
def test_any_failure_leaves_the_audience_unknown(slack, gateway, general, method):
    slack.fail_next(method, "rate_limit", 30)
    assert gateway.audience(Destination(general)) is None


def test_a_channel_the_bot_cannot_see_into_has_no_known_audience(slack, gateway, ada, general):
    slack.hide_members(general)
    assert gateway.audience(Destination(general)) is None
    closed = slack.add_channel("closed", [ada], private=True, with_bot=False)
    assert gateway.audience(Destination(closed)) is None
