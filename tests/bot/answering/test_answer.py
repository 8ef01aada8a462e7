from datetime import UTC, datetime, timedelta

import pytest

from scrubjay_bot.actions import documents
from scrubjay_bot.answer import Question, Status
from scrubjay_bot.answering import answer
from scrubjay_bot.models import Models
from scrubjay_bot.settings import Settings


def quotes(reply):
    return [citation.quote for citation in reply.citations]


def test_the_quote_starts_at_the_answer_and_keeps_its_exception(team, ask):
    answering = "Hotels may cost up to 140 EUR a night. In London the limit is 220 EUR instead."
    team.write("system", "travel.md", f"# Travel\n\nWe love trains.\nSo do clients.\n{answering}\n")
    [citation] = ask("How much may a hotel cost?").citations
    assert (citation.quote, citation.line) == (answering, 5)


def test_a_condition_before_the_answer_stays_in_the_quote(team, ask):
    text = "This applies only to managers. Hotels may cost up to 140 EUR a night."
    team.write("system", "travel.md", text)
    assert quotes(ask("How much may a hotel cost?")) == [text]


def test_a_memory_outranks_a_record_and_both_show_when_they_disagree(team, ada, ask):
    team.write("system", "acme.md", "Acme's day rate is 800 EUR.")
    team.remember(ada, "system", "We bill Acme 900 EUR a day.")
    reply = ask("What is Acme's day rate?")
    assert [citation.standing for citation in reply.citations] == ["approved", "unreviewed"]
    assert reply.disagree


@pytest.mark.parametrize(
    ("question", "one", "other", "disagree"),
    [
        ("When is payday?", "Payday is on the 10th.", "Payday is on the 25th.", True),
        ("Who approves expenses?", "Marta approves expenses.", "Olek approves expenses.", True),
        ("Ile wynosi dieta?", "Dieta wynosi 45 zł.", "Dieta wynosi 60 zł.", True),
        ("When is payday?", "Payday is on the 10th.", "We get paid on the 10th.", False),
        (
            "What is the per diem?",
            "The per diem in Peru is 45.",
            "The per diem in Cuba is 60.",
            False,
        ),
    ],
)
def test_records_disagree_only_about_the_same_thing(team, ask, question, one, other, disagree):
    team.write("system", "one.md", one)
    team.write("system", "other.md", other)
    reply = ask(question)
    assert (reply.status, reply.disagree) == (Status.ANSWERED, disagree)


def test_one_clients_document_does_not_answer_for_another(team, ask):
    team.write("client/acme", "contract.md", "The day rate is 900 EUR.")
    assert ask("What is Acme's day rate?").status is Status.ANSWERED
    assert ask("What is Globex's day rate?").status is Status.UNKNOWN


def test_last_week_means_what_was_written_then(team, ask):
    now = datetime.now(UTC)
    team.write("system", "a.md", "We shipped the new search page.", dated_at=now - timedelta(7))
    team.write("system", "b.md", "We shipped the mobile app.", dated_at=now - timedelta(60))
    assert quotes(ask("What did we ship last week?")) == ["We shipped the new search page."]
    assert quotes(ask("What happened last week?")) == ["We shipped the new search page."]
    assert ask("What did we ship yesterday?").status is Status.UNKNOWN


def test_hidden_text_gives_no_quote_page_or_wait(team, models):
    bob = team.add("bob")
    for number in range(20):
        team.write("team/finance", f"{number}.md", f"The salary budget is {number} million.")
    reply = answer(Question("What is the salary budget?"), bob, models)
    assert (reply.status, reply.citations, reply.pages, reply.waiting) == (
        Status.UNKNOWN,
        (),
        (),
        0,
    )


def test_a_memory_answers_before_it_is_indexed_and_a_small_lag_is_no_excuse(team, ada, models):
    team.remember(ada, "system", "Our servers run at Hetzner in Helsinki.")
    assert answer(Question("Where are we hosted?"), ada, models).status is Status.ANSWERED
    assert answer(Question("When is payday?"), ada, models).status is Status.UNKNOWN


def test_a_backlog_turns_a_miss_into_indexing_but_keywords_still_answer(team, ada, models):
    team.write("system", "keys.md", "The spare key is with the florist.")
    for number in range(20):
        team.write("system", f"{number}.md", f"Room {number} has a window.")
    miss = answer(Question("When is payday?"), ada, models)
    assert (miss.status, miss.waiting) == (Status.INDEXING, 21)
    assert answer(Question("Where is the spare key?"), ada, models).status is Status.ANSWERED


def test_without_models_keyword_matches_come_marked_degraded(team, ada, tmp_path):
    team.write("system", "keys.md", "The spare key is with the florist.")
    (tmp_path / "cache").write_text("a file where the folder should be")
    broken = Models(Settings(_env_file=None, cache=tmp_path / "cache"))
    reply = answer(Question("Where is the spare key?"), ada, broken)
    assert (reply.status, quotes(reply)) == (
        Status.DEGRADED,
        ["The spare key is with the florist."],
    )


def test_a_failing_vector_search_is_degraded_not_unknown(team, ask):
    team.sql("revoke select on embeddings from scrubjay_gateway")
    assert ask("When is payday?").status is Status.DEGRADED


def test_a_hyphenated_word_is_found_when_typed_as_one(team, ask):
    team.write("system", "rota.md", "Olek is on-call in March.")
    assert quotes(ask("oncall")) == ["Olek is on-call in March."]


def test_a_product_that_starts_with_a_digit_is_a_name_too(team, ask):
    team.write("system", "vault.md", "Our shared vault in Bitwarden is called Nest.")
    assert ask("What is our shared vault in Bitwarden called?").status is Status.ANSWERED
    assert ask("What is our shared vault in 1Password called?").status is Status.UNKNOWN


def test_a_larger_memory_needs_better_evidence_unless_a_person_vouches(team, ada, ask):
    loose, plain = "Can I bring my puppy to work?", "Are dogs allowed in the office?"
    team.write("system", "handbook/pets.md", "Dogs are allowed in the office on Fridays.")
    assert ask(loose).status is Status.ANSWERED

    # Only the count matters, and a million passages would take hours to embed.
    team.sql("update scope_sizes set passages = 1000000")
    assert (ask(loose).status, ask(plain).status) == (Status.UNKNOWN, Status.ANSWERED)

    documents.set_official(ada, "system", "handbook", True)
    assert ask(loose).status is Status.ANSWERED


BENEFITS = (
    "Karta Multisport kosztuje pracownika 60 zł miesięcznie. Zamawia się ją do 20 dnia miesiąca.",
    "Budżet szkoleniowy wynosi 4000 zł rocznie na osobę.",
    "Wynagrodzenie wypłacamy do 10 dnia każdego miesiąca.",
)


def test_a_polish_quote_starts_at_the_paragraph_that_answers_and_comes_alone(team, ask):
    team.write("system", "benefity.md", "\n\n".join(BENEFITS))
    team.write("system", "expenses.md", "Submit receipts in Pleo within 30 days.")
    [citation] = ask("Kiedy wypłacamy wynagrodzenie?").citations
    assert (citation.quote, citation.line) == (BENEFITS[2], 5)


def test_a_polish_condition_before_the_answer_stays_in_the_quote(team, ask):
    text = f"Dotyczy tylko umów o pracę.\n\n{BENEFITS[1]}"
    team.write("system", "benefity.md", text)
    assert quotes(ask("Ile wynosi budżet szkoleniowy?")) == [text]
