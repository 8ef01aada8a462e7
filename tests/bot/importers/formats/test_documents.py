import re
from datetime import UTC, datetime

import docx
import pptx
import pytest
from docx.enum.style import WD_STYLE_TYPE
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from hypothesis import given
from hypothesis import strategies as st

from scrubjay_bot.importers import previews
from scrubjay_bot.importers.errors import Unreadable
from scrubjay_bot.importers.loader import Summary
from scrubjay_bot.text.markdown import without_struck
from tests.support.files import parts, read, saved, text_of, zipped

LIMITS = [["City", "Hotel", "Note"], ["London", "180", "Zone one"], ["Prague", "", "Ask first"]]
LISTED = "- City: London; Hotel: 180; Note: Zone one\n- City: Prague; Note: Ask first"


def test_a_word_file_keeps_its_headings_lists_and_tables():
    document = docx.Document()
    document.core_properties.author = "Wren"
    document.core_properties.modified = written = datetime(2026, 3, 2, tzinfo=UTC)
    document.add_heading("Travel", 0)
    document.add_paragraph("Keep ").add_run("every_receipt").bold = True
    document.add_paragraph("Ask first", style="List Number")
    for rows in LIMITS, [["Owner", "Robin"], ["Review", "Yearly"]]:
        table = document.add_table(0, len(rows[0]))
        for row in rows:
            for cell, text in zip(table.add_row().cells, row, strict=True):
                cell.text = text

    [record], _ = read("policy.docx", saved(document))
    assert record.text.split("\n\n") == [
        *("# Travel", "Keep every_receipt", "1. Ask first", LISTED),
        "- Owner: Robin\n- Review: Yearly",
    ]
    assert (record.title, record.author, record.dated_at) == ("Travel", "Wren", written)


def test_a_program_is_not_taken_for_the_author():
    (document := docx.Document()).add_paragraph("Lunch is at noon.")
    [record], _ = read("note.docx", saved(document))
    assert (record.author, record.dated_at) == (None, None)


def run(text, style=""):
    return f'<w:r><w:rPr>{style}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def field(data):
    begin = f'<w:fldChar w:fldCharType="begin"><w:ffData>{data}</w:ffData></w:fldChar>'
    return f'<w:r>{begin}</w:r><w:r><w:fldChar w:fldCharType="end"/></w:r>'


def math(text):
    return f"<m:r><m:t>{text}</m:t></m:r>"


UP = '<w:vertAlign w:val="superscript"/>'
CHOICE = (
    '<w:ddList><w:result w:val="1"/><w:listEntry w:val="S"/><w:listEntry w:val="L"/></w:ddList>'
)
HALF = f"<m:f><m:num>{math('a+b')}</m:num><m:den>{math('2')}</m:den></m:f>"


@pytest.mark.parametrize(
    ("xml", "text"),
    [
        (
            run("10") + run("-", UP) + run("3", UP) + run(" on the 1") + run("st", UP),
            "10^-3 on the 1st",
        ),
        (run("a ", "<w:strike/>") + run("b", "<w:dstrike/><w:b/>") + run(" c"), "~~a b~~ c"),
        (run("Seen", "<w:i/>") + run(" unseen", "<w:vanish/>"), "Seen"),
        (run("New") + "<w:del><w:r><w:delText>Old</w:delText></w:r></w:del>", "New"),
        (run("☐ Skis"), "[ ] Skis"),
        (field("<w:checkBox><w:checked/></w:checkBox>") + run("Skis"), "[x] Skis"),
        (field('<w:checkBox><w:default w:val="0"/></w:checkBox>') + run("Skis"), "[ ] Skis"),
        ('<w:r><w:sym w:font="Wingdings" w:char="F0FE"/></w:r>' + run("Skis"), "[x] Skis"),
        ('<w:r><w:sym w:font="Symbol" w:char="F0A3"/><w:noBreakHyphen/></w:r>' + run("5"), "≤-5"),
        (run("5 ") + run("m", '<w:rFonts w:ascii="Symbol"/>') + run("g"), "5 µg"),
        (run("ü!", '<w:rFonts w:ascii="Wingdings"/>'), "✓\ufffd"),
        (run("\uf02d20"), "−20"),
        ('<w:r><w:sym w:font="Symbol" w:char="F057"/></w:r>', "Ω"),
        (run("Size: ") + field(CHOICE), "Size: L"),
        (run("Pay ") + f"<m:oMath>{HALF}{math('×k')}</m:oMath>", "Pay (a+b)/2×k"),
    ],
)
def test_word_text_reads_as_it_shows(xml, text):
    document = docx.Document()
    document.element.body.insert(0, parse_xml(f"<w:p {nsdecls('w', 'm')}>{xml}</w:p>"))
    assert text_of("a.docx", saved(document)) == text


def test_text_hidden_by_its_style_is_left_out_and_counted():
    document = docx.Document()
    document.styles.add_style("Aside", WD_STYLE_TYPE.PARAGRAPH).font.hidden = True
    document.add_paragraph("Our floor is 3,100.", "Aside")
    document.add_paragraph("The workshop lasts two days.", "Quote")
    [record], said = read("a.docx", saved(document))
    assert (record.text, said) == ("The workshop lasts two days.", {"hidden words of a.docx": 4})


def test_a_table_of_words_has_a_header_where_its_style_shows_one():
    (document := docx.Document()).add_paragraph("Table 1", "Caption")
    table = document.add_table(2, 2, "Light Grid Accent 1")
    for cell, text in zip(table._cells, ["System", "Owner", "Payroll", "Wren"], strict=True):
        cell.text = text
    assert (
        text_of("a.docx", saved(document)) == "Table 1\n\n- Table 1; System: Payroll; Owner: Wren"
    )


def test_slides_are_cited_by_number_with_their_notes_unless_hidden():
    deck = pptx.Presentation()
    for title in "Pilot", "Draft", "":
        slide = deck.slides.add_slide(deck.slide_layouts[1])
        slide.shapes.title.text, slide.placeholders[1].text = title, "Six weeks"
    slide.notes_slide.notes_text_frame.text = "Say it twice."
    deck.slides[1].element.set("show", "0")
    assert parts("a.pptx", saved(deck)) == [
        ({"page": 1}, "Pilot\n\n- Six weeks"),
        ({"page": 3}, "- Six weeks\n\nNotes: Say it twice."),
    ]


def opened(body, kind="text", styles=""):
    names = ("office", "text", "table", "style")
    spaces = " ".join(f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in names)
    spaces += ' xmlns:fo="urn:oasis:names:tc:opendocument:xmlns:xsl-fo-compatible:1.0"'
    content = (
        f"<office:document-content {spaces}>"
        f"<office:automatic-styles>{styles}</office:automatic-styles>"
        f"<office:body><office:{kind}>{body}</office:{kind}></office:body></office:document-content>"
    )
    return zipped(
        {"mimetype": f"application/vnd.oasis.opendocument.{kind}", "content.xml": content}
    )


def test_opendocument_text_keeps_its_numbers_and_marks():
    def style(name, look):
        opening = f'<style:style style:name="{name}" style:family="text">'
        return f"{opening}<style:text-properties {look}/></style:style>"

    level = '<text:list-level-style-number style:num-format="1" text:level="{}" {}/>'.format
    styles = (
        style("Up", 'style:text-position="33% 58%"')
        + style("Off", 'text:display="none"')
        + '<text:list-style style:name="L">'
        + level(1, 'text:start-value="7" style:num-suffix="."')
        + level(2, 'text:display-levels="2"')
        + "</text:list-style>"
    )
    clause = (
        '<text:p>10<text:span text:style-name="Up">5</text:span> turns'
        '<text:span text:style-name="Off"> or so</text:span>'
        "<office:annotation><text:p>Sure?</text:p></office:annotation></text:p>"
    )
    body = (
        '<text:list text:style-name="L"><text:list-item><text:p>Seals</text:p>'
        f"<text:list><text:list-item>{clause}</text:list-item></text:list>"
        "</text:list-item></text:list>"
    )
    assert text_of("a.odt", opened(body, styles=styles)) == "7. Seals\n  - 7.1 10^5 turns"
    headed = body.replace("<text:p>Seals</text:p>", '<text:h text:outline-level="1">Seals</text:h>')
    assert text_of("a.odt", opened(headed, styles=styles)).startswith("# 7. Seals\n")


def test_an_opendocument_sheet_leaves_out_what_is_hidden():
    def row(cells, state="visible"):
        filled = (
            f"<table:table-cell><text:p>{c}</text:p></table:table-cell>" for c in cells.split()
        )
        return f'<table:table-row table:visibility="{state}">{"".join(filled)}</table:table-row>'

    columns = '<table:table-column table:number-columns-repeated="2"/>'
    columns += '<table:table-column table:visibility="collapse"/><table:table-column/>'
    rows = row("Job Sum Margin Who Town") + row("a b c d e", "filter") + row("Tile 9 40 Wren Oslo")
    data = opened(f'<table:table table:name="Jobs">{columns}{rows}</table:table>', "spreadsheet")
    assert parts("a.ods", data) == [
        ({"sheet": "Jobs", "row": 3}, "Job: Tile; Sum: 9; Who: Wren; Town: Oslo")
    ]


@pytest.mark.parametrize("name", ["a.rtf", "a.doc"])
def test_rich_text_reads_as_it_shows(name):
    box = r"{\field{\*\fldinst FORMCHECKBOX {\*\formfield{\fftype1\ffres25\ffdefres1}}}{\fldrslt }}"
    [record], _ = read(
        name,
        r"{\rtf1\ansi\ansicpg1250{\info{\author Wren}}" + box + r"{\i P\'b3ot} lasts {\strike 9} "
        r"10\super 5\nosupersub  days{\v  or so}{\deleted  at most}.\par}",
    )
    assert (record.text, record.author) == ("[x] Płot lasts ~~9~~ 10^5 days.", "Wren")


@pytest.mark.parametrize(
    ("name", "make", "cause"),
    [
        ("a.docx", lambda: b"\xd0\xcf\x11\xe0" + bytes(99), "password, or is in Word's old format"),
        ("a.docx", lambda: zipped({"word/document.xml": "<a"}), "damaged"),
        ("a.xlsx", lambda: b"Name,Desk", "not a file that Excel could open"),
        ("a.doc", lambda: b"old", "save it as .docx"),
        ("a.pptx", lambda: zipped({"ppt/a.xml": bytes(100_000_001)}), "more than 100 MB"),
        ("a.odt", lambda: zipped({"META-INF/manifest.xml": "<encryption-data/>"}), "password"),
        ("a.odt", lambda: opened("<text:span>" * 300 + "</text:span>" * 300), "depth"),
        ("a.msg", lambda: b"Hello", "not a file that Outlook could open"),
        ("a.mhtml", lambda: b"Hello", "holds no web page"),
        ("a.html", lambda: "<table><tr><td>a<td>" * 300, "nested too deeply"),
        ("a.vtt", lambda: b"Hello", "neither WebVTT nor SubRip"),
        ("a.json", lambda: b"{}", "not from DiscordChatExporter"),
        ("a.zip", lambda: zipped({"a.md": "A", "../b.md": "B"}), "leads out of the archive"),
        ("a.zip", lambda: zipped({"a.txt": bytes(100_000_001)}), "would unpack to 100 MB"),
    ],
)
def test_a_file_that_cannot_be_read_says_why(name, make, cause):
    with pytest.raises(Unreadable, match=cause):
        read(name, make())


def test_archives_nest_only_so_deep_and_a_bad_member_stops_no_other():
    data = zipped({"a.md": "Deep."})
    for _ in range(3):
        data = zipped({"in.zip": data, "bad.pdf": "x", "ok.md": "Fine.", "__MACOSX/._ok.md": "x"})
    found, said = read("out.zip", data)
    assert [record.text for record in found] == ["Fine."] * 3
    assert "inside 3 other archives" in said.pop("out.zip/in.zip/in.zip/in.zip")
    assert [name.rpartition("/")[2] for name in said] == ["bad.pdf"] * 3


@given(st.lists(st.sets(st.sampled_from(["i", "b", "v", "strike"])), max_size=8))
def test_whatever_its_style_a_run_of_rich_text_holds_unless_hidden_or_struck(styles):
    runs = (
        "{" + "".join(f"\\{s}" for s in sorted(on)) + f" w{n}w}}" for n, on in enumerate(styles)
    )
    text = text_of("a.rtf", r"{\rtf1 Start " + "".join(runs) + "}")
    for shown, gone in (text, {"v"}), (without_struck(text), {"v", "strike"}):
        kept = [f"w{n}w" for n, on in enumerate(styles) if not on & gone]
        assert re.findall(r"w\dw", shown) == kept


def test_a_sign_that_is_not_known_is_counted(tmp_path):
    (document := docx.Document()).add_paragraph("Gate ").add_run("!").font.name = "Webdings"
    document.save(tmp_path / "a.docx")
    list(previews.records_in(tmp_path / "a.docx", summary := Summary("")))
    assert summary.remarks() == ["Left out signs in a.docx that could not be read: 1."]


def test_a_symbol_font_reads_as_it_shows_in_slides_and_rich_text():
    slide = (deck := pptx.Presentation()).slides.add_slide(deck.slide_layouts[5])
    sign = slide.shapes.title.text_frame.paragraphs[0].add_run()
    sign.text, sign.font.name = "³ 5 W", "Symbol"
    assert text_of("a.pptx", saved(deck)) == "≥ 5 Ω"

    written = (
        r"{\rtf1\ansi{\fonttbl{\f0 Arial;}{\f1\froman\fcharset2{\*\panose 05}Symbol;}}"
        r"{\f1\'b3\u61485\'3f}5 \f1 m\f0 g "
        r'{\field{\*\fldinst SYMBOL 177 \\f "Symbol" \\s 12}{\fldrslt\f1\fs24}}1\par}'
    )
    assert text_of("a.rtf", written) == "≥−5 µg ±1"


def test_an_opendocument_sheet_keeps_its_signs_strikes_and_bold_headers():
    def row(*cells, style=""):
        filled = (
            f"<table:table-cell {style}><text:p>{c}</text:p></table:table-cell>" for c in cells
        )
        return f"<table:table-row>{''.join(filled) or '<table:table-cell/>'}</table:table-row>"

    styles = "".join(
        f'<style:style style:name="{name}" style:family="{family}">'
        f"<style:text-properties {look}/></style:style>"
        for name, family, look in [
            ("B", "table-cell", 'fo:font-weight="bold"'),
            ("W", "table-cell", 'style:font-name="Wingdings"'),
            ("S", "text", 'style:text-line-through-type="single"'),
        ]
    )
    bold = 'table:style-name="B"'
    body = (
        '<table:table table:name="A"><table:table-column table:number-columns-repeated="2"/>'
        '<table:table-column table:default-cell-style-name="W"/>'
        + row("Item", "Fee", "Paid", style=bold)
        + row("Tea", '<text:span text:style-name="S">9</text:span> 12', "þ")
        + row()
        + row("Office", "Head", style=bold)
        + row("Oslo", "Wren")
        + "</table:table>"
    )
    assert text_of("a.ods", opened(body, "spreadsheet", styles)).split("\n\n") == [
        "Item: Tea; Fee: ~~9~~ 12; Paid: [x]",
        "Office: Oslo; Head: Wren",
    ]
