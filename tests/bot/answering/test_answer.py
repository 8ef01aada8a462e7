from datetime import UTC, datetime, timedelta

from scrubjay_bot.actions import documents
from scrubjay_bot.actions.questions import Answerer
from scrubjay_bot.answer import Question, Status
from scrubjay_bot.cards.answers import answer_card
from scrubjay_bot.cards.plain import as_text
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
    reply = Answerer(models).ask(bob, Question("What is the salary budget?"))
    assert (reply.status, reply.citations, reply.pages, reply.waiting) == (
        Status.UNKNOWN,
        (),
        (),
        0,
    )


def test_a_memory_answers_before_it_is_indexed_and_a_small_lag_is_no_excuse(team, ada, models):
    team.remember(ada, "system", "Our servers run at Hetzner in Helsinki.")
    assert Answerer(models).ask(ada, Question("Where are we hosted?")).status is Status.ANSWERED
    assert Answerer(models).ask(ada, Question("When is payday?")).status is Status.UNKNOWN


def test_a_backlog_turns_a_miss_into_indexing_but_keywords_still_answer(team, ada, models):
    team.write("system", "keys.md", "The spare key is with the florist.")
    for number in range(20):
        team.write("system", f"{number}.md", f"Room {number} has a window.")
    miss = Answerer(models).ask(ada, Question("When is payday?"))
    assert (miss.status, miss.waiting) == (Status.INDEXING, 21)
    assert Answerer(models).ask(ada, Question("Where is the spare key?")).status is Status.ANSWERED


def test_without_models_keyword_matches_come_marked_degraded(team, ada, tmp_path):
    team.write("system", "keys.md", "The spare key is with the florist.")
    (tmp_path / "cache").write_text("a file where the folder should be")
    broken = Models(Settings(_env_file=None, cache=tmp_path / "cache"))
    reply = Answerer(broken).ask(ada, Question("Where is the spare key?"))
    assert (reply.status, quotes(reply)) == (
        Status.DEGRADED,
        ["The spare key is with the florist."],
    )


def test_a_failing_vector_search_is_degraded_not_unknown(team, ask):
    team.sql("revoke select on embeddings from scrubjay_gateway")
    assert ask("When is payday?").status is Status.DEGRADED


def test_a_hyphenated_word_is_found_when_typed_as_one(team, ask):
    team.write("system", "rota.md", "Olek is on-call in March.")
    assert quotes(ask("who is oncall?")) == ["Olek is on-call in March."]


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


def test_a_row_is_quoted_as_it_stands_and_shown_with_its_headers(team, ask):
    table = "| Client | Day rate |\n|---|---|\n| Acme | 900 EUR |\n| Globex | 750 EUR |\n"
    team.write("system", "rates.md", table)
    reply = ask("What is Globex's day rate?")
    assert (quotes(reply)[0], reply.citations[0].line) == ("| Globex | 750 EUR |", 4)
    assert "> Client: Globex\n> Day rate: 750 EUR" in as_text(answer_card(reply))


def test_a_heading_tells_what_its_text_is_about(team, ask):
    team.write("system", "leave.md", "# Parental leave\n\nSixteen weeks, on full pay.\n")
    assert quotes(ask("how long is parental leave")) == ["Sixteen weeks, on full pay."]


def test_she_is_whoever_the_last_answer_named(team, ask):
    team.write("system", "money.md", "Our accountant is Ines Duarte.")
    rows = "| Ines Duarte | ines@example.com |\n| Mia Roth | mia@example.com |"
    team.write("system", "contacts.md", f"| Name | Email |\n|---|---|\n{rows}")
    assert "ines@example.com" in quotes(ask("whats her email", "who is our accountant"))[0]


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
