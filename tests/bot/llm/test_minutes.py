import json
from datetime import UTC, datetime, timedelta

from scrubjay_bot.chat import discussions
from scrubjay_bot.chat.gateway import ChannelMessage
from scrubjay_bot.importers.chat_messages import Message
from tests.bot.llm.support import answerer

SAID = [
    ("ann", "Which day for the offsite?"),
    ("bo", "Thursday works, so Thursday it is"),
    ("ann", "Who books the room for 12 people?"),
]
THREAD = [
    ChannelMessage(
        Message(
            "slack",
            "C1",
            "",
            str(n),
            "0",
            who,
            datetime(2026, 3, 2, tzinfo=UTC) + timedelta(minutes=n),
            text,
            None,
            who,
        ),
        is_source=True,
    )
    for n, (who, text) in enumerate(SAID)
]


def test_the_model_picks_messages_and_its_prose_is_checked(llm):
    claims = [
        {"passage": 2, "quote": "Thursday it is", "text": "The offsite is on Thursday."},
        {"passage": 3, "quote": "Who books the room", "text": "The room is for 40 people."},
    ]
    llm.script.append(json.dumps({"claims": claims, "decisions": [2, 9], "open": [3]}))
    summary = discussions.summarise(THREAD, answerer(None, llm.url).endpoint, partial=False)

    assert summary.prose == "The offsite is on Thursday."
    assert [r.text for r in (*summary.decisions, *summary.open_questions)] == [
        SAID[1][1],
        SAID[2][1],
    ]


def test_a_failing_model_leaves_the_quotes(llm):
    llm.script.append("I cannot help with that.")
    summary = discussions.summarise(THREAD, answerer(None, llm.url).endpoint, partial=False)

    assert (summary.prose, [r.text for r in summary.open_questions]) == ("", [SAID[2][1]])
