import io
import re

import pypdfium2
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from reportlab import platypus
from reportlab.lib.styles import getSampleStyleSheet
from reportlab.pdfgen.canvas import Canvas

from scrubjay_bot.importers.errors import Unreadable
from scrubjay_bot.importers.formats import ocr, pdf_layout
from scrubjay_bot.importers.formats.pdf_runs import Page, Run
from tests.support.files import parts, read, text_of

GRID = [("GRID", (0, 0), (-1, -1), 0.5, "black")]
RULE = "Book every trip through the office at least fourteen days ahead, " * 3 + "please."
LIMITS = [["City", "Hotel", "Note"], ["London", "180", "Zone one"], ["Prague", "", "Ask first"]]
LISTED = "- City: London; Hotel: 180; Note: Zone one\n- City: Prague; Note: Ask first"


def pdf(*content, **options):
    def footer(canvas, document):
        if len(content) > 1:
            canvas.drawString(300, 30, f"Page {document.page}")

    document = platypus.SimpleDocTemplate(stream := io.BytesIO(), **options)
    document.build(list(content), onFirstPage=footer, onLaterPages=footer)
    return stream.getvalue()


def paragraph(text, style="BodyText"):
    return platypus.Paragraph(text, getSampleStyleSheet()[style])


def scan():
    Image.new("L", (50, 50)).save(picture := io.BytesIO(), "PNG")
    return platypus.Image(picture)


@pytest.fixture
def no_tesseract(monkeypatch):
    monkeypatch.setenv("PATH", "")


def test_a_pdf_is_read_by_page_with_its_paragraphs_and_tables(no_tesseract):
    turn = platypus.PageBreak
    content = [paragraph("Booking", "Heading1"), paragraph(RULE), turn(), scan(), turn()]
    data = pdf(*content, platypus.Table(LIMITS), author="Wren")

    assert parts("travel.pdf", data) == [
        ({"page": 1}, f"# Booking\n\n{RULE}"),
        ({"page": 3}, LISTED),
    ]
    [record], said = read("travel", data)
    assert record.author == "Wren"
    assert said == {f"pictures that fill a page of travel ({ocr.MISSING})": 1}


def test_a_table_keeps_its_headers_overleaf():
    rows = [LIMITS[0], *([f"Town {n}", str(n), "Ask"] for n in range(50))]
    place, text = parts("limits.pdf", pdf(platypus.Table(rows)))[-1]
    assert place == {"page": 2}
    assert text.endswith("- City: Town 49; Hotel: 49; Note: Ask")


def drawn(*words, more=lambda canvas: None):
    canvas = Canvas(stream := io.BytesIO())
    for word in words:
        canvas.drawString(*word)
    more(canvas)
    canvas.save()
    return stream.getvalue()


@pytest.mark.parametrize("rules", [[], GRID])
@pytest.mark.parametrize("align", ["TOP", "MIDDLE", "BOTTOM"])
def test_a_cell_that_wraps_stays_in_its_row(align, rules):
    rows = [LIMITS[0], [paragraph("London and The Towns around it"), *LIMITS[1][1:]], LIMITS[2]]
    table = platypus.Table(rows, 70, style=[("VALIGN", (0, 0), (-1, -1), align), *rules])
    assert text_of("a.pdf", pdf(table)) == LISTED.replace(
        "London", "London and The Towns around it"
    )


@pytest.mark.parametrize("rules", [[], GRID])
def test_a_merged_header_belongs_to_each_column_under_it(rules):
    rows = [["Who", "Weekday", "", "Weekend", ""], ["", *["In", "Out"] * 2], ["Wren", 1, 2, 3, 4]]
    spans = [("SPAN", (1, 0), (2, 0)), ("SPAN", (3, 0), (4, 0)), *rules]
    assert text_of("a.pdf", pdf(platypus.Table(rows, 60, style=spans))) == (
        "- Who: Wren; Weekday In: 1; Weekday Out: 2; Weekend In: 3; Weekend Out: 4"
    )


@pytest.mark.parametrize("order", [lambda word: word[0], lambda word: -word[1]])
def test_tables_and_columns_read_the_same_in_whatever_order_they_are_drawn(order):
    def page(rows):
        words = [
            (60 + 180 * x, 700 - 14 * y, w) for y, r in enumerate(rows) for x, w in enumerate(r)
        ]
        return text_of("a.pdf", drawn(*sorted(words, key=order)))

    left = ["The gate is shut at", "six on every working", "day of the year."]
    right = ["Visitors sign in at the", "desk and wear a badge", "until they leave."]
    assert page(zip(left, right, strict=True)) == f"{' '.join(left)}\n\n{' '.join(right)}"
    assert page(LIMITS) == LISTED


def test_the_longer_of_two_columns_is_read_to_its_end_first():
    lines = ["The gate is shut at", "six on every working", "day of the year."]
    left = [(60, 700 - 14 * n, line) for n, line in enumerate(lines)]
    right = [(240, y, line.replace("gate", "door")) for _, y, line in left]
    text = text_of("a.pdf", drawn(*left, (60, 640, "Ring the bell."), *right))
    assert text.index("gate") < text.index("Ring") < text.index("door")


def test_a_printed_sheet_keeps_its_headers_over_figures_and_past_a_blank_row():
    header = [(60, 700, "Name"), (120, 700, "Desk"), (180, 700, "Floor")]
    rows = [(685, "Ana", "7", "1"), (655, "Bo", "8", "2"), (640, "Cy", "9", "3")]
    cells = [(x, y, cell) for y, *row in rows for x, cell in zip((60, 171, 231), row, strict=True)]
    assert text_of("a.pdf", drawn(*header, *cells)).split("\n") == [
        f"- Name: {name}; Desk: {desk}; Floor: {floor}" for _, name, desk, floor in rows
    ]


def test_small_print_under_a_table_stays_under_it():
    note = paragraph("<font size=7>Prices exclude tax.</font>")
    data = pdf(platypus.Table(LIMITS), platypus.Spacer(0, 20), note)
    assert text_of("a.pdf", data).startswith(f"{LISTED}\n\nPrices exclude tax.")


def test_a_row_carries_its_tables_caption():
    text = text_of("a.pdf", pdf(paragraph("Table 2: Hotels"), platypus.Table(LIMITS)))
    assert "- Table 2: Hotels; City: Prague; Note: Ask first" in text.split("\n")


def test_strikes_and_powers_are_marked():
    data = pdf(paragraph("It lasts <strike>one year</strike> 10<super>5</super> <u>turns</u>."))
    assert text_of("a.pdf", data) == "It lasts ~~one year~~ 10^5 turns."


def test_a_form_gives_what_was_filled_in():
    def fields(canvas):
        canvas.acroForm.textfield(value="45 days", x=160, y=696, height=16)
        canvas.acroForm.choice(value="l", options=[("Large", "l")], x=160, y=666, height=16)
        canvas.acroForm.checkbox(checked=True, x=60, y=638, size=12)
        canvas.acroForm.checkbox(checked=False, x=60, y=608, size=12)

    labels = (60, 700, "Term"), (60, 670, "Size:"), (80, 640, "Insured"), (80, 610, "Audited")
    lines = text_of("a.pdf", drawn(*labels, more=fields)).split("\n\n")
    assert lines == ["Term: 45 days", "Size: Large", "[x] Insured", "[ ] Audited"]


def test_a_printed_form_keeps_its_ticks():
    def boxes(canvas):
        canvas.rect(60, 639, 10, 10)
        canvas.rect(60, 609, 10, 10)
        canvas.line(61, 640, 69, 648)

    data = drawn((75, 640, "Insured"), (75, 610, "Audited"), more=boxes)
    assert text_of("a.pdf", data) == "[x] Insured\n\n[ ] Audited"


def photographed(kind):
    page = pypdfium2.PdfDocument(drawn((60, 700, "The gate shuts at six.")))[0]
    page.render(scale=3, crop=(0, 650, 300, 100)).to_pil().save(stream := io.BytesIO(), kind)
    return stream.getvalue()


@pytest.mark.skipif(not ocr.available(), reason="Tesseract is not installed")
@pytest.mark.parametrize("kind", ["pdf", "png"])
def test_a_scan_is_recognised_and_labelled(kind):
    found = parts(f"a.{kind}", photographed(kind))
    assert found == [({"page": 1, "ocr": True}, "The gate shuts at six.")]


@pytest.mark.parametrize(
    ("name", "make", "cause"),
    [
        ("a.pdf", lambda: pdf(scan(), scan()), "as in a scan; to read .* install Tesseract"),
        ("a.png", lambda: photographed("png"), "install Tesseract"),
        ("a.pdf", lambda: pdf(paragraph("Secret."), encrypt="word"), "needs a password"),
        ("a.pdf", lambda: pdf(paragraph("Cut."))[:300], "cut short"),
    ],
)
def test_a_file_that_cannot_be_read_says_why(no_tesseract, name, make, cause):
    with pytest.raises(Unreadable, match=cause):
        read(name, make())


WORDS = st.tuples(st.integers(0, 8), st.integers(0, 12), st.sampled_from([0, 7, 10, 10, 16]))


@settings(max_examples=60)
@given(st.lists(st.lists(WORDS, max_size=25), max_size=2))
def test_no_word_is_lost_wherever_it_stands(places):
    pages = [
        [
            Run(
                f"{'wW'[n % 2]}{page}x{n}",
                50 * x,
                100 + 9 * y,
                50 * x + 20 + 4 * size,
                100 + 9 * y + size,
                size,
            )
            for n, (x, y, size) in enumerate(words)
        ]
        for page, words in enumerate(places)
    ]
    text = " ".join(pdf_layout.as_markdown([Page(800, words, []) for words in pages]))
    assert set(re.findall(r"(?i)w\dx\d+", text)) == {w.text for words in pages for w in words}


def test_a_forms_first_row_is_no_header():
    def boxes(canvas):
        for y, x in (700, 200), (700, 300), (675, 200), (675, 300):
            canvas.acroForm.checkbox(checked=(y == 700) == (x == 200), x=x, y=y - 3, size=14)
            canvas.drawString(x + 18, y, "Yes" if x == 200 else "No")
        canvas.rect(60, 499, 10, 10)

    data = drawn((60, 700, "Insured"), (60, 675, "Audited"), (75, 500, "Fragile"), more=boxes)
    assert text_of("a.pdf", data) == (
        "- Insured [x] Yes [ ] No\n- Audited [ ] Yes [x] No\n\n[ ] Fragile"
    )


@pytest.mark.parametrize(
    ("overleaf", "last"),
    [
        ([["Project", "Falcon"], ["Budget", "5000"]], "- Budget: 5000"),
        ([["Legal", "7", "8"], ["Design", "5", "6"]], "- Team: Design; May: 5; June: 6"),
    ],
)
def test_a_table_that_ends_high_on_its_page_lends_its_header_only_to_like_rows(overleaf, last):
    first = [["Team", "May", "June"], ["Sales", "1", "2"], ["Ops", "3", "4"]]
    upper, lower = (platypus.Table(rows, 80, hAlign="LEFT") for rows in (first, overleaf))
    assert text_of("a.pdf", pdf(upper, platypus.PageBreak(), lower)).split("\n")[-1] == last


def test_a_symbol_font_reads_as_it_shows():
    line = "Keep 5 μg at −20, or ≥ 3 × 2 ± 1 ≤ 9 ✓"
    assert text_of("a.pdf", pdf(paragraph(line))).replace("µ", "μ") == line
