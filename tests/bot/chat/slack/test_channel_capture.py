"""Passes over a captured channel's history, where they could drop or expose the wrong thing."""

import time
from dataclasses import replace
from datetime import timedelta

import pytest

from scrubjay_bot.actions import scopes
from scrubjay_bot.chat import channel_capture
from scrubjay_bot.chat.slack.gateway import SlackGateway
from scrubjay_bot.importers import chat_messages
from scrubjay_storage import captures
from tests.bot.chat.slack.harness import settings_for


class Room:
    def __init__(self, team, slack):
        self.team, self.slack, self.boss = team, slack, team.add("boss", admin=True)
        self.ada = slack.add_user("ada")
        self.id = slack.add_channel("ops", [self.ada])
        self.channel = slack.workspace.channels[self.id]
        self.gateway = SlackGateway(settings_for(slack))
        self.reader = team.gateway.on_platform("slack")
        self.captures = channel_capture.ChannelCapture(
            "slack", self.gateway, self.reader, lambda channel: None
        )
        scopes.add_scope(team.operator, "team/ops")

    def write(self, days_ago, text, thread=None, **fields):
        ts = f"{time.time() - days_ago * 86400:.6f}"
        self.slack.say(self.ada, self.id, text, thread, ts=ts, **fields)
        return ts

    def start(self):
        with self.boss.transaction() as tx:
            captures.start(tx, self.id, "ops", "team/ops")
        self.read()

    def read(self, whole=False):
        self.captures.mend()
        if whole:
            self.team.sql("update captures set whole_at = '2000-01-01'")
        while True:
            with self.reader.transaction() as tx:
                due = captures.lease(tx, timedelta(minutes=2))
            if due is None:
                return
            self.captures._take_turn(due)

    def export(self):
        for _, page in self.gateway.history(self.id, None, None):
            for said in page:
                chat_messages.store(
                    self.team.importer, "system", replace(said.message, channel_name="ops")
                )

    def held(self, scope="team/ops"):
        query = """select text from records where scope_id = (select id from scopes where name = %s)
                   order by dated_at"""
        return [row.text for row in self.team.sql(query, scope)]


@pytest.fixture
def room(team, slack):
    return Room(team, slack)


def test_a_pass_that_is_interrupted_after_each_page_loses_nothing(room, slack, monkeypatch):
    monkeypatch.setattr(channel_capture, "_TURN", 0)
    slack.methods.page_size = 2
    texts = [f"Day {day}." for day in range(6)]
    for day, text in enumerate(texts):
        room.write(6 - day, text)
    room.start()
    room.read()

    assert room.held() == texts


def test_replies_stay_when_their_thread_is_out_of_the_passes_reach(room):
    thread = room.write(30, "Parent.")
    room.write(20, "Another.")
    room.write(2, "Reply.", thread)
    room.write(1, "Broadcast.", thread, subtype="thread_broadcast")
    room.start()
    room.read()
    room.channel.messages.remove(room.channel.find(thread))
    room.read(whole=True)

    assert room.held() == ["Parent.", "Another.", "Reply.", "Broadcast."]


def test_a_missed_deletion_reaches_an_exported_copy_but_an_empty_listing_drops_nothing(room):
    room.write(3, "Stays.")
    room.write(2, "Goes.")
    room.start()
    room.export()
    room.channel.messages.pop()
    room.read()
    room.channel.messages.clear()
    room.read(whole=True)

    assert room.held() == room.held("system") == ["Stays."]


def test_going_private_keeps_what_cannot_be_read_again_and_lets_no_edit_out(room, slack):
    room.write(3, "Hidden later.")
    edited = room.write(2, "Public words.")
    room.start()
    room.export()
    room.channel.messages.pop(0)
    slack.make_private(room.id)
    slack.edit(room.id, edited, "Private words.")
    room.read()

    assert room.held(f"channel/{room.id.lower()}") == ["Hidden later.", "Private words."]
    assert (room.held(), room.held("system")) == ([], ["Hidden later."])
    with room.boss.transaction() as tx:
        assert captures.stop(tx, room.id, forget=True) == 2
    assert room.team.sql("select 1 from followed_groups") == []
