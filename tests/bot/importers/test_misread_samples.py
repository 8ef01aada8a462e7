"""Files that were once misread, each with a line that it must give."""

from pathlib import Path

import pytest

from tests.support.files import read

SAMPLES = Path(__file__).parents[4] / "shared/samples/misread"
RIGHT = {
    "attached-mail.eml": "The warehouse rent rises to 5,200 EUR in May.",
    "below-quote.eml": "The door code changes every quarter.",
    "bonus.docx": "The yearly bonus is 0.08×salary for all staff.",
    "budget.xlsx": "Budget 2025; Team: Design; Travel: 3000; Training: 1200",
    "confluence-tasks.html": "[ ] The penetration test is passed.",
    "confluence-word-export.doc": "A lost badge costs 15 EUR.",
    "courses.pdf": "Course: Forklift; Room: Yard; Seats: 6; Fee: 310",
    "cover.docx": "[ ] Winter sports are covered.",
    "desks.xlsx": "Desks per floor; Floor: 2; Desks: 31",
    "empty-column.csv": "Closed on 24 December",
    "google-doc.html": "~~The hotel limit is 90 EUR a night.~~ Ask finance before you book.",
    "hours.xlsx": "Project: Atlas; Hours logged: 37:30; Due: Mar 2027",
    "itinerary.eml": "The offsite coach leaves at 07:40.",
    "lease.docx": "7.2 The landlord repairs the roof.",
    "mislabelled.eml": "The café’s lunch voucher is worth €9.",
    "notice.pdf": "Site: North yard; Gate code: 7731; Open until 18:00",
    "owners.docx": "System: Payroll; Backup owner: Ines Kade",
    "quote.pdf": "Work: Painting; Hours: 6; Rate: 40; Cost: 240",
    "restore.docx": "3. Run the checksum tool.",
    "side-by-side.xlsx": "Van: Red van; Plate: WX 2002",
    "starts-with-on.eml": "On Fridays the archive closes at noon.",
    "stock.pdf": "Item: Labels; Shelf: C1; Count: 60",
    "supplier-form.pdf": "Payment term: 45 days",
}


@pytest.mark.skipif(not SAMPLES.is_dir(), reason="../shared is absent")
@pytest.mark.parametrize("name", RIGHT)
def test_it_gives_the_right_line(name):
    found, _ = read(name, (SAMPLES / name).read_bytes())
    lines = [line.lstrip(" -") for record in found for line in record.text.split("\n")]
    assert RIGHT[name] in lines
