import pytest
from hypothesis import given
from hypothesis import strategies as st

from scrubjay_bot.hints.corrections import repeated
from scrubjay_bot.hints.merge import merged
from scrubjay_bot.hints.relations import relate, related_pairs
from tests.benchmarks.hints import ModelsDown


@pytest.fixture(params=["embedder", "words alone"])
def either(request, models):
    return models if request.param == "embedder" else ModelsDown()


def test_each_approved_statement_gets_its_own_answer(either):
    olds = [
        "The day rate for Acme is nine hundred euros, except on holidays.",
        "Acme's day rate is €950.",
        "Globex's day rate is 650 EUR.",
        "Acme's travel budget is 900 EUR.",
        "Acme is in Munich. Acme's day rate is 800 EUR.",
        "",
    ]
    found = relate("Acme's day rate is 900 EUR.", olds, either)
    assert found == ["duplicate", "contradiction", None, None, "contradiction", None]
    assert relate("Anything.", [], either) == []


def test_a_scope_is_searched_by_neighbours(either):
    texts = [f"Locker {number} has a spare key." for number in range(20)]
    texts += ["Backups are kept for 30 days.", "Ola owns payroll."]
    texts += ["Backups are kept for thirty days.", "Tom owns payroll."]
    assert related_pairs(texts, either) == [(20, 22, "duplicate"), (21, 23, "contradiction")]
    assert related_pairs([], either) == []


PIECES = "No, not unless owns is by use Ola 9 9:30 1.2.3 -5 € k hundred ² ٣ ½ May ne . ! \n , @ #"
TEXTS = st.text() | st.lists(st.sampled_from(PIECES.split(" ")), max_size=12).map(" ".join)


@given(TEXTS, TEXTS)
def test_any_text_can_be_compared_and_order_does_not_matter(first, second):
    down = ModelsDown()
    assert relate(first, [second], down) == relate(second, [first], down)
    merged(first, second)
    repeated([(1, first), (1, second), (1, first)], down)
