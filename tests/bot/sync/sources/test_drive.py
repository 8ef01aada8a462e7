import io
import shutil
import sys
from datetime import datetime

import pytest

from scrubjay_bot.settings import SetupError
from scrubjay_bot.sync.errors import Failed
from tests.fakes.drive import ACCOUNT, GOOGLE, error
from tests.fakes.receivers import Drip, untrusted_hooks
from tests.support.files import saved

OFFICE = "application/vnd.openxmlformats-officedocument."


def link(folder):
    return f"https://drive.google.com/drive/u/0/folders/{folder['id']}?usp=sharing"


@pytest.fixture
def top(world, drive):
    folder = drive.folder("Ops", shared_drive=True)
    world.follow(link(folder))
    return folder


def downloads(drive):
    count = sum(request.query.get("alt") == "media" for request in drive.requests)
    drive.requests.clear()
    return count


@pytest.mark.parametrize("shared_drive", [False, True])
def test_files_arrive_with_author_date_and_link_and_only_changes_follow(world, drive, shared_drive):
    top = drive.folder("Ops", shared_drive=shared_drive)
    inner = drive.folder("2023/24", top)
    files = [drive.file(f"note {n}.md", f"Note {n}.", inner) for n in range(7)]
    drive.file("note 0.md", "Note 0.", inner)
    drive.file("elsewhere.md", "Not chosen.", drive.folder("Other"))
    world.follow(link(top))
    assert world.run().startswith("8 added") and downloads(drive) == 8
    assert "8 unchanged" in world.run() and downloads(drive) == 0

    drive.rewrite(files[3], "Zażółć gęślą jaźń.".encode("cp1250"), by="Ola Żak")
    assert "1 changed, 7 unchanged" in world.run() and downloads(drive) == 1
    record = world.records()["Ops/2023∕24/note 3.md"]
    assert (record.text, record.author) == ("Zażółć gęślą jaźń.", "Ola Żak")
    assert record.url == files[3]["webViewLink"]
    assert record.dated_at == datetime.fromisoformat(files[3]["modifiedTime"])


def test_googles_own_types_are_exported_and_the_rest_is_explained(world, drive, top):
    import docx
    import openpyxl
    import pptx

    document, book, word, excel = docx.Document(), openpyxl.Workbook(), io.BytesIO(), io.BytesIO()
    document.add_paragraph("Leave is 26 days.")
    document.save(word)
    for row in (["Client", "Rate"], ["Acme", 140]):
        book.active.append(row)
    book.save(excel)
    as_word, as_excel = OFFICE + "wordprocessingml.document", OFFICE + "spreadsheetml.sheet"
    drive.file("Leave", {as_word: word.getvalue()}, top, GOOGLE + "document", by="Ola")
    drive.file("Rates", {as_excel: excel.getvalue()}, top, GOOGLE + "spreadsheet")
    slide = (deck := pptx.Presentation()).slides.add_slide(deck.slide_layouts[1])
    slide.notes_slide.notes_text_frame.text = "We are quick."
    slides = {OFFICE + "presentationml.presentation": saved(deck)}
    drive.file("Pitch v1.2", slides, top, GOOGLE + "presentation")
    drive.file("rules.rtf", rb"{\rtf1 Lock up.}", top, "application/rtf")
    heavy = {as_word: bytes(10_000_001), "text/plain": b"\xef\xbb\xbfMany pictures."}
    drive.file("Album", heavy, top, GOOGLE + "document")
    drive.file("Salaries", None, top, GOOGLE + "shortcut")
    drive.file("film.mp4", b"film", top, "video/mp4")
    drive.file("broken.pdf", b"%PDF-1.4 and no more", top)
    drive.file("huge.pdf", b"", top)["size"] = "900000000"

    said = world.cli("sync", "run", "wiki")
    assert "5 added, 0 changed, 0 unchanged, 0 removed, 4 skipped" in said
    assert "Skipped Ops/Salaries: it is a shortcut" in said and "huge.pdf: it is larger" in said
    held = world.records()
    assert set(held) == {"Ops/Leave", "Ops/Rates", "Ops/Pitch v1.2", "Ops/Album", "Ops/rules.rtf"}
    assert held["Ops/Pitch v1.2"].text == "Notes: We are quick."
    assert (held["Ops/Leave"].title, held["Ops/Leave"].author) == ("Leave", "Ola")
    assert "26 days" in held["Ops/Leave"].text and "140" in held["Ops/Rates"].text
    downloads(drive)
    assert "4 skipped" in world.run() and downloads(drive) == 0


def test_removals_moves_and_lost_access_propagate(world, drive, top):
    names = ("trashed", "deleted", "moved out", "moved within", "unshared", "locked", "emptied")
    files = {name: drive.file(f"{name}.md", f"It is {name}.", top) for name in names}
    leaving = drive.folder("Leaving", top)
    drive.file("inside.md", "Inside.", leaving)
    world.run()
    files["trashed"]["trashed"] = True
    del drive.files[files["deleted"]["id"]]
    for thing in (files["moved out"], leaving):
        drive.move(thing, drive.folder("Elsewhere"))
    drive.move(files["moved within"], drive.folder("New", top))
    drive.unshared.add(files["unshared"]["id"])
    files["locked"]["capabilities"] = {"canDownload": False}
    drive.rewrite(files["emptied"], "")
    assert "5 removed, 2 skipped" in world.run()
    assert set(world.records()) == {"Ops/New/moved within.md"}


def test_an_empty_or_failed_listing_or_download_removes_nothing(world, drive, top):
    files = [drive.file(f"{n}.md", "Old.", drive.folder(str(n), top)) for n in range(4)]
    world.run()
    drive.unlisted.add(top["id"])
    assert "left out what is still there (4)" in world.failure()
    drive.unlisted.clear()
    drive.fail("from3", error(500, "backendError", 0), times=4)
    assert "error 500" in world.failure()
    for file in files:
        drive.rewrite(file, "New.")
    drive.fail(files[0]["id"], error(500, "backendError", 0), times=4)
    assert "error 500" in world.failure()
    assert sorted(record.text for record in world.records().values()) == ["New."] * 3 + ["Old."]
    assert "1 changed" in world.run()


def test_rate_limits_and_a_lapsed_token_are_ridden_out_but_not_a_revoked_key(world, drive, top):
    file = drive.file("note.md", "Text.", top)
    drive.fail("in parents", error(429, "rateLimitExceeded", 0), times=1)
    drive.fail("in parents", error(403, "userRateLimitExceeded", 0), times=1)
    drive.fail(file["id"], drive.tokens.clear, times=1)
    assert world.run().startswith("1 added")
    drive.key_revoked = True
    assert "SCRUBJAY_DRIVE_KEY" in world.failure() and world.records()


def test_setting_up_says_whom_to_share_with_and_what_to_set(world, drive, monkeypatch, tmp_path):
    folder = drive.folder("Ops")
    drive.unshared.add(folder["id"])
    (tmp_path / "key.json").write_text(drive.key, encoding="utf-8-sig")
    for key, cause in [(tmp_path / "key.json", ACCOUNT), ("{hunter2", "SCRUBJAY_DRIVE_KEY")]:
        monkeypatch.setenv("SCRUBJAY_DRIVE_KEY", str(key))
        with pytest.raises(SetupError, match=cause):
            world.follow(link(folder))


def test_a_file_whose_converter_dies_is_kept_reported_and_read_again(
    world, drive, top, monkeypatch
):
    file = drive.file("leave.html", b"<p>Leave is 26 days.</p>", top)
    world.run()
    before = world.records()
    drive.rewrite(file, b"<p>Leave is 28 days.</p>")
    with monkeypatch.context() as patch, pytest.raises(Failed, match="converter crashed"):
        patch.setattr(sys, "executable", shutil.which("false"))
        world.run()
    assert world.records() == before

    world.run()
    assert "28 days" in str(world.records())


def test_a_drive_that_trickles_or_is_not_trusted_is_named(world, top, monkeypatch):
    monkeypatch.setattr("scrubjay_bot.sync.retry._TRIES", 1)
    with untrusted_hooks() as forged:
        monkeypatch.setenv("SCRUBJAY_DRIVE_API_URL", forged.url)
        assert "SSL_CERT_FILE" in world.failure()
    monkeypatch.setattr("scrubjay_bot.sync.sources.drive.SECONDS_A_CALL", 0.2)
    with Drip() as drip:
        monkeypatch.setenv("SCRUBJAY_DRIVE_API_URL", drip.url)
        assert "took too long" in world.failure()
