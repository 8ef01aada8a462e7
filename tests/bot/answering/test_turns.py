"""Answers from conversations: transcripts, and messages from a chat platform."""

import pytest

from scrubjay_bot.actions import conversations
from scrubjay_bot.actions.questions import Answerer
from scrubjay_bot.answer import Question, Status
from tests.support.messages import post

SMALL_TALK = "The weather has been dreadful all week and the trains keep running late. "


def quotes(reply):
    return [citation.quote for citation in reply.citations]


def shown(reply):
    return [citation.quote for citation in (*reply.citations, *reply.nearest)]


def test_a_reply_is_quoted_with_its_question_and_credited_to_its_speaker(team, ask):
    exchange = "Ann: Where is the offsite?\n\nBo: In Brno, at the old brewery."
    team.write("system", "chat.md", f"Bo: {'Morning all. ' * 37}\n\n{exchange}\n")
    citation = ask("Where is the offsite?").citations[0]
    assert (citation.quote, citation.line, citation.author) == (exchange, 3, "Bo")


def test_what_was_asked_of_an_agent_does_not_answer_itself(team, models):
    team.add("gus")
    agent, said = (
        team.agent("laptop", "gus"),
        ["What is our leave policy?", "who is our accountant"],
    )
    turns = [conversations.Turn("c1", "shop/c1.jsonl", True, text, None, 1) for text in said]
    conversations.record(agent, turns, None, past=False)

    assert [shown(Answerer(models).ask(agent, Question(text))) for text in said] == [[], []]


def test_asking_back_does_not_make_a_turn_about_the_listener(team, ask):
    chat = "Ann: Morning.\n\nBo: Hi.\n\nAnn: Moved to Leeds in May. How about you? Are you well?"
    team.write("system", "chat.md", chat)
    assert "Leeds" in quotes(ask("Where did Ann move to?"))[0]


@pytest.mark.parametrize(
    ("question", "one", "other", "disagree"),
    [
        ("What does Ann play?", "I play the cello.", "I play the drums.", False),
        ("When is payday?", "Payday is on the 10th.", "Payday is on the 25th.", True),
    ],
)
def test_turns_disagree_over_numbers_and_do_not_over_things(
    team, ask, question, one, other, disagree
):
    for name, words in ("one", one), ("other", other):
        team.write("system", f"{name}.md", f"Bo: Hi.\n\nAnn: {words}\n\nBo: Right.")
    reply = ask(question)
    assert (len(reply.citations), reply.disagree) == (2, disagree)


@pytest.mark.parametrize(
    ("asked", "question"),
    [
        ("Where is the offsite?", "Where is the offsite?"),
        ("Hi all! Does anyone know where the offsite is?", "Where is the offsite?"),
        ("Who has the company card? :pray:", "Who has the company card?"),
        ("anyone know where the projector remote is", "Where is the projector remote?"),
        ("What is the alarm code? I need it tomorrow as the delivery comes early.", "alarm code?"),
        ("Does anyone know the bike shed code?", "Could someone tell me the bike shed code?"),
        ("Gdzie będzie wyjazd integracyjny?", "Gdzie będzie wyjazd integracyjny?"),
    ],
)
def test_a_question_that_nobody_answered_is_no_answer(team, ask, asked, question):
    post(team, ("Ann", asked))
    assert ask(question).status is Status.UNKNOWN


@pytest.mark.parametrize(
    "following",
    [
        "No idea, sorry.",
        "+1, I'd like to know too",
        "Which ones do you mean?",
    ],
)
def test_what_follows_a_question_need_not_answer_it(team, ask, following):
    post(team, ("Ann", "Where do we keep the spare monitors?"), ("Bo", following))
    assert ask("Where do we keep the spare monitors?").status is Status.UNKNOWN


def test_the_reply_is_cited_and_not_the_question(team, ask):
    post(team, ("Ann", "Where is the offsite?"), ("Bo", "In Brno, at the old brewery."))
    assert quotes(ask("Where is the offsite?")) == ["In Brno, at the old brewery."]


@pytest.mark.parametrize("reply", ["Not sure, I think in Brno.", "Isn't it in Brno?"])
def test_a_reply_that_guesses_is_not_lost(team, ask, reply):
    post(team, ("Ann", "Where is the offsite?"), ("Bo", reply))
    assert reply in shown(ask("Where is the offsite?"))


@pytest.mark.parametrize(
    ("said", "question"),
    [
        ("The offsite is in Brno, ok?", "Where is the offsite?"),
        ("The offsite is in Brno. Could someone book a bus for us all?", "Where is the offsite?"),
        ("Could we move the offsite to Brno?", "What did Ann suggest for the offsite?"),
        ("Has anyone paid INV-2041?", "INV-2041"),
    ],
)
def test_a_message_with_a_question_mark_is_still_shown(team, ask, said, question):
    post(team, ("Ann", said))
    assert shown(ask(question)) == [said]


def test_a_quote_reaches_back_to_where_the_thought_began(team, ask):
    thought = (
        "Ann: I made a stained glass window.\n\nBo: Lovely.\n\nAnn: It was for the local church."
    )
    team.write("system", "chat.md", f"Bo: {SMALL_TALK * 6}\n\n{thought}\n\nBo: {SMALL_TALK * 6}")
    assert shown(ask("What did Ann make for the local church?")) == [thought]


def test_one_persons_news_does_not_answer_for_another(team, ask):
    post(team, ("Ann", "I am speaking at FOSDEM in February."), ("Bo", "I like conferences too."))
    assert ask("Which conference is Ann speaking at?").status is Status.ANSWERED
    assert ask("Which conference is Bo speaking at?").status is Status.UNKNOWN


def test_someone_else_may_tell_a_persons_news(team, ask):
    post(team, ("Ann", "Bo is speaking at FOSDEM in February."), ("Bo", "I like trains."))
    assert quotes(ask("Where is Bo speaking?"))[0] == "Bo is speaking at FOSDEM in February."


def test_nor_does_it_answer_for_someone_who_has_never_spoken(team, ask):
    post(team, ("Dana Fox", "I'm on holiday from 4 to 15 January."))
    assert ask("When is Dana on holiday?").status is Status.ANSWERED
    assert ask("When is Marta on holiday?").status is Status.UNKNOWN


@pytest.mark.parametrize(
    "question",
    [
        "Carl asked me when the Jira database is backed up",
        "Carl here, when is the Jira database backed up?",
        "When is the Jira database backed up?",
    ],
)
def test_a_name_in_passing_hides_nobodys_answer(team, ask, question):
    answer = "The Jira database is backed up every night at 2:00."
    post(team, ("Carl", "Lunch was good."), ("Jira", "Ticket 4 was closed."), ("Olek", answer))
    assert quotes(ask(question))[0] == answer
