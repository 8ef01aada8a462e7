from datetime import datetime

import openpyxl
import pytest
import xlwt

from scrubjay_bot.importers.errors import Unreadable
from tests.support.files import parts, read, saved

CLEAN = 'Name,Town,Fee\nŻaneta,"Łódź, centrum",120\nJiří,Brno,95\n'
ROWS = ["Name: Żaneta; Town: Łódź, centrum; Fee: 120", "Name: Jiří; Town: Brno; Fee: 95"]
SEMICOLONS = "Name;Town;Fee\r\nŻaneta;Łódź, centrum;120\r\nJiří;Brno;95\r\n"


@pytest.mark.parametrize(
    ("data", "lines"),
    [
        (CLEAN.encode("utf-8-sig"), [2, 3]),
        (SEMICOLONS.encode("cp1250"), [2, 3]),
        (SEMICOLONS.replace(";", "\t").encode("utf-16"), [2, 3]),
        ("sep=;\n" + SEMICOLONS, [3, 4]),
        ("Fees, by town;;\nExported;2026-01-02;\n;;\n" + SEMICOLONS, [5, 6]),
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
        (",Desk\nWren,4\n", "Wren; Desk: 4"),
        ("Item,Stock\nTea,3\n\nZone,Fee\nEU,12\n", "Zone: EU; Fee: 12"),
        ("Item,Stock\nTea,3\n\nRice,n/a\nMilk,12\n", "Item: Milk; Stock: 12"),
        ("Item,Stock\nTea,3,ask,Wren,first\nRice,1\nMilk,2\n", "Item: Milk; Stock: 2"),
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
    hidden = book.create_sheet("Pay")
    hidden["A1"], hidden.sheet_state = "Salaries", "hidden"

    [record], said = read("prices.xlsx", saved(book))
    assert [part.place for part in record.parts] == [
        {"sheet": "Prices", "row": row} for row in (1, 4, 5)
    ]
    assert record.text.split("\n\n") == [
        "Price list",
        "Group: Tools; Item: Saw; Price: 1,234.50 zł; Off: 15%; From: 2026-03-01",
        "Group: Tools; Item: Axe; Price: 0.3",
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
