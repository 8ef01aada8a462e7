import re
from datetime import datetime, timedelta

import openpyxl
import pytest
import xlwt
from hypothesis import given
from hypothesis import strategies as st
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.formatting.rule import FormulaRule
from openpyxl.styles import Font

from scrubjay_bot.importers.errors import Unreadable
from scrubjay_bot.importers.formats.tables import Row, described
from tests.support.files import parts, read, saved

CLEAN = 'Name,Town,Fee\nŻaneta,"Łódź, centrum",120\nJiří,Brno,95\n'
ROWS = ["Name: Żaneta; Town: Łódź, centrum; Fee: 120", "Name: Jiří; Town: Brno; Fee: 95"]
GROUPED = "Who: Wren; May In: 1; May Out: 2; June In: 3; June Out: 4"
SEMICOLONS = "Name;Town;Fee\r\nŻaneta;Łódź, centrum;120\r\nJiří;Brno;95\r\n"


@pytest.mark.parametrize(
    ("data", "lines"),
    [
        (CLEAN.encode("utf-8-sig"), [2, 3]),
        (SEMICOLONS.encode("cp1250"), [2, 3]),
        (SEMICOLONS.replace(";", "\t").encode("utf-16"), [2, 3]),
        ("sep=;\n" + SEMICOLONS, [3, 4]),
        ("Exported;2026-01-02;\n;;\n" + SEMICOLONS, [4, 5]),
        (CLEAN.replace("\n", ",,\n\n"), [3, 5]),
        (CLEAN.replace("Łódź, ", "Łódź,\n"), [2, 4]),
        (CLEAN.replace("\nJiří", "\nName,Town,Fee\nJiří"), [2, 4]),
    ],
)
def test_a_row_keeps_its_headers_and_its_line_however_the_file_was_saved(data, lines):
    [record], _ = read("fees.csv", data)
    rows = [(record.text[part.start : part.end], part.line) for part in record.parts]
    assert rows[-2:] == list(zip(ROWS, lines, strict=True))


@pytest.mark.parametrize(
    ("written", "last"),
    [
        ("Item;Price\nTea;1,50\nMilk;2,25\n", "Item: Milk; Price: 2,25"),
        ("Tea,3,kg\nMilk,4,l\n", "Milk; 4; l"),
        ("Team,2025,2026\nOps,3,4\n", "Team: Ops; 2025: 3; 2026: 4"),
        ("Who,2026-01-05,2026-01-12\nWren,on,off\n", "Who: Wren; 2026-01-05: on; 2026-01-12: off"),
        ("Item,Fee\n,[EUR]\nTea,3\n", "Item: Tea; Fee (EUR): 3"),
        ("Insured,[x],Wren\nAudited,[ ],Jay\n", "Audited [ ] Jay"),
        ("Insured,Yes,Wren\nAudited,No,Jay\nListed,Yes,Robin\n", "Listed; Yes; Robin"),
        (",Desk\nWren,4\n", "Wren; Desk: 4"),
        ("Item,Stock\nTea,3\n\nZone,Fee\nEU,12\n", "Zone: EU; Fee: 12"),
        ("Item,Stock\nTea,3\n\nRice,n/a\nMilk,12\n", "Item: Milk; Stock: 12"),
        ("Item,Stock\nTea,3,ask,Wren,first\nRice,1\nMilk,2\n", "Item: Milk; Stock: 2"),
        ("Who,2FA,401k\nWren,yes,5%\n", "Who: Wren; 2FA: yes; 401k: 5%"),
        ("Who,Ext\nWren,101\n\nJay,on leave\nRobin,103\n", "Who: Robin; Ext: 103"),
        (",Fees\n\n,Item,Fee\n,Tea,3\n", "Fees; Item: Tea; Fee: 3"),
        ("2026\nTeam,Sum\nOps,4\n\n2025\nTeam,Sum\nOps,3\n", "2025; Team: Ops; Sum: 3"),
        ("Who,May,,June,\n,In,Out,In,Out\nWren,1,2,3,4\n", GROUPED),
        (",May,,June,\nWho,In,Out,In,Out\nWren,1,2,3,4\n", GROUPED),
        (
            "Who,At,As,\nWren,Oslo,cook,new\nJay,Rome,host,old\n",
            "Who: Jay; At: Rome; As: host; old",
        ),
        (
            "By,Wren,For,Jay\nJob,Hours,Rate,Sum\nTile,2,3,6\n",
            "Job: Tile; Hours: 2; Rate: 3; Sum: 6",
        ),
        ("Van,Seats,,Who,Ext\nRed,3,,Wren,101\n", "Who: Wren; Ext: 101"),
        ("Who,Team,,May,June\nWren,Ops,,1,2\n", "Who: Wren; Team: Ops; May: 1; June: 2"),
        ('Item,Size\nScreen,27" wide\n', 'Item: Screen; Size: 27" wide'),
    ],
)
def test_the_header_is_found_and_values_are_not_taken_for_one(written, last):
    assert parts("table.csv", written)[-1][1] == last


def test_an_open_quotation_mark_is_named():
    with pytest.raises(Unreadable, match="on line 2 is never closed"):
        read("table.csv", 'Item,Note\nTea,"loose\nMilk,cold\n')


def test_a_workbook_reads_as_it_shows():
    book = openpyxl.Workbook()
    book.properties.creator = "Wren"
    sheet = book.active
    sheet.title = "Prices"
    for row in (
        ["Price list"],
        [],
        ["Group", "Item", "Price", "Off", "From"],
        ["Tools", "Saw", 1234.5, 0.15, datetime.fromisoformat("2026-03-01")],
        [None, "Axe", 0.1 + 0.2, "=D4"],
    ):
        sheet.append(row)
    sheet.merge_cells("A1:E1")
    sheet.merge_cells("A4:A5")
    sheet["C4"].number_format, sheet["D4"].number_format = '#,##0.00\\ "zł"', "0%"
    sheet["E4"].number_format = "mm-dd-yy"
    hidden = book.create_sheet("Pay")
    hidden["A1"], hidden.sheet_state = "Salaries", "hidden"

    [record], said = read("prices.xlsx", saved(book))
    assert [part.place for part in record.parts] == [
        {"sheet": "Prices", "row": row} for row in (1, 4, 5)
    ]
    assert record.text.split("\n\n") == [
        "Price list",
        "Price list; Group: Tools; Item: Saw; Price: 1,234.50 zł; Off: 15%; From: 2026-03-01",
        "Price list; Group: Tools; Item: Axe; Price: 0.3",
    ]
    assert record.author == "Wren"
    assert [what.split()[0] for what in said] == ["formulas", "hidden"]


def test_the_old_format_is_read_and_so_is_a_page_under_its_name():
    sheet = (book := xlwt.Workbook()).add_sheet("Desks")
    for row, cells in enumerate([("Name", "Desk"), ("Wren", 4)]):
        for column, value in enumerate(cells):
            sheet.write(row, column, value)
    assert parts("a.xls", saved(book)) == [({"sheet": "Desks", "row": 2}, "Name: Wren; Desk: 4")]
    page = "<table><tr><th>Name<th>Desk<tr><td>Wren<td>4</table>"
    assert parts("a.xls", page) == [(None, "- Name: Wren; Desk: 4")]


def test_hidden_cells_are_left_out_and_a_row_says_which_of_several_sheets_it_is_on():
    book = openpyxl.Workbook()
    book.active.title = "2025"
    for sheet in book.active, book.create_sheet("2026"):
        sheet.append(["Job", "Margin", "Hours", "Due"])
        sheet.append(["Tile", 40, timedelta(hours=30.5), datetime.fromisoformat("2027-03-01")])
        sheet.append(["Secret", 1, 2, 3])
        sheet["C2"].number_format, sheet["D2"].number_format = "[h]:mm", "mmm yyyy"
        sheet.column_dimensions["B"].hidden = sheet.row_dimensions[3].hidden = True
    sheet["D2"].font = Font(strike=True)
    book.create_sheet("Blank")

    [record], said = read("a.xlsx", saved(book))
    assert record.text.split("\n\n") == [
        "2025; Job: Tile; Hours: 30:30; Due: Mar 2027",
        "2026; Job: Tile; Hours: 30:30; Due: ~~Mar 2027~~",
    ]
    assert said == {"cells in hidden rows and columns of a.xlsx": 12}


def test_a_header_over_nothing_is_kept():
    assert [text for _, text in parts("a.csv", "Who,Desk,Shut in May\nWren,4,\n")] == [
        "Who: Wren; Desk: 4",
        "Shut in May",
    ]


CELLS = st.sampled_from(["", "", "Name", "tea", "Fee:", "12", "2025", "2FA", "n/a", "1.5.2026"])


@given(st.lists(st.tuples(st.lists(CELLS, max_size=6), st.booleans()), max_size=8), st.booleans())
def test_no_cell_of_any_table_is_lost(grid, pairs):
    rows = [Row(number, 0, *row) for number, row in enumerate(grid)]
    text = " ".join(line for _, line in described(rows, pairs=pairs))
    assert set(re.findall(r"\w+", text)) == set(re.findall(r"\w+", str([r.cells for r in rows])))


@given(st.lists(st.tuples(st.sampled_from(["Tea", "rice"]), st.integers(0, 9999), st.booleans())))
def test_blank_rows_never_part_a_value_from_its_header(entries):
    written = "".join("\n" * gap + f"{item},{n},x\n" for item, n, gap in entries)
    lines = [text for _, text in parts("a.csv", f"Item,Stock,Note\nSalt,1,x\n{written}")]
    assert lines[1:] == [f"Item: {item}; Stock: {n}; Note: x" for item, n, _ in entries]


def test_each_part_of_a_cell_reads_in_its_own_font():
    runs = [
        TextBlock(InlineFont(strike=True), "90"),
        " 10",
        TextBlock(InlineFont(vertAlign="superscript"), "3"),
    ]
    sheet = (book := openpyxl.Workbook()).active
    sheet.append([CellRichText(runs), "ü"])
    sheet["B1"].font = Font(name="Wingdings")
    sheet.conditional_formatting.add("A1", FormulaRule(["B1=1"], font=Font(strike=True)))
    [record], said = read("a.xlsx", saved(book))
    assert record.text == "~~90~~ 10^3: ✓"
    assert said == {"rules that strike out cells of a.xlsx, which read as not struck": 1}

    sheet = (book := xlwt.Workbook()).add_sheet("A")
    looks = {"90": "struck_out on", " 10": "bold off", "3": "escapement superscript"}
    sheet.write_rich_text(0, 0, [(text, xlwt.easyfont(look)) for text, look in looks.items()])
    sheet.write(0, 1, "ü", xlwt.easyxf("font: name Wingdings"))
    assert read("a.xls", saved(book))[0][0].text == "~~90~~ 10^3: ✓"
