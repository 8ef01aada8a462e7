import pytest

from scrubjay_bot.text.language import detect
from scrubjay_bot.text.names import names
from scrubjay_bot.text.terms import identifiers, terms


@pytest.mark.parametrize(
    "forms",
    [
        "invoice invoices invoiced invoicing",
        "policy policies",
        "plan plans planned planning",
        "pay pays paying",
        "faktura faktury fakturę fakturami FAKTURĄ",
        "dovolená dovolenou dovolene",
        "hasło hasła haslo hasłem",
    ],
)
def test_forms_of_a_word_share_a_term(forms):
    assert len(set(terms(forms))) == 1


@pytest.mark.parametrize("words", ["intern internet", "contract contractor", "invoice invite"])
def test_words_that_only_start_alike_do_not(words):
    assert len(set(terms(words, "en"))) == 2


def test_function_words_are_not_terms():
    assert terms("What's the, czy to jest, kde je?") == ["jest"]


def test_an_identifier_is_the_same_however_it_is_written():
    assert identifiers("INV-2041, inv2041 and inv_2041, not 2041 or a W-2") == ["inv2041"] * 3


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("Where is Łukasz?", "en"),
        ("org chart", "en"),
        ("", "en"),
        ("approve invoice", "en"),
        ("go live date", "en"),
        ("restart pod", "en"),
        ("Postgres vs Mongo", "en"),
        ("SKU prices", "en"),
        ("co z vpn", "pl"),
        ("Zoom pro licence", "en"),
        ("Acme's day rate", "en"),
        ("Contact Melanie", "en"),
        ("Prispiva firma na jazykove kurzy?", "cs"),
        ("Wyplata na konto firmowe?", "pl"),
        ("Ile mam dni urlopu?", "pl"),
        ("gdzie jest klucz do biura", "pl"),
        ("dzięki", "pl"),
        ("Kdy je výplata?", "cs"),
        ("kde najdu klice od kancelare", "cs"),
        ("ahoj", "cs"),
    ],
)
def test_language_is_told_with_or_without_diacritics(text, language):
    assert detect(text) == language


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("Can I call Blue Heron about Acme?", ["Blue Heron", "Acme"]),
        ("Acme's rate? Tell me.", ["Acme"]),
        ("What Is The Day Rate?", []),
    ],
)
def test_names_are_told_by_their_capitals(text, found):
    assert names(text) == found
