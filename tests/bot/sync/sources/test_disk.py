import errno
import os
import shutil
import threading
import zipfile

import pytest
from PIL import Image

from scrubjay_bot.actions import erasure
from scrubjay_bot.actions.questions import Answerer
from scrubjay_bot.answer import Question
from scrubjay_bot.importers import files
from scrubjay_bot.importers.folder import import_path
from scrubjay_bot.importers.formats import ocr
from scrubjay_bot.settings import SetupError
from scrubjay_bot.sync.errors import Broken, Failed
from scrubjay_bot.sync.sources import disk
from scrubjay_storage.errors import Conflict


@pytest.fixture
def docs(tmp_path):
    (folder := tmp_path / "docs" / "hr").mkdir(parents=True)
    (folder / "urlop żółty.md").write_text("# Leave\n\nWelcome.\n\n## Days\n\nLeave is 26 days.\n")
    (folder.parent / "parking.md").write_text("Visitors park on level two.")
    return folder.parent


def test_edits_renames_and_deletions_follow_and_what_is_left_out_is_named(world, docs, tmp_path):
    (tmp_path / "secret.md").write_text("Not for the team.")
    (docs / "file.md").symlink_to(tmp_path / "secret.md")
    (docs / "up").symlink_to(tmp_path)
    os.mkfifo(docs / "pipe.md")
    for name in (".draft.md", "hr/build.py", os.fsdecode(b"caf\xe9.md")):
        (docs / name).write_text("Text.")
    world.follow(docs, url="https://example.com/files/")
    said = world.cli("sync", "run", "wiki")
    assert "3 added, 0 changed, 0 unchanged, 0 removed, 4 skipped" in said
    assert "Skipped docs/up: it is a symbolic link" in said and "pipe.md: it is not an" in said
    assert "hr/build.py" in world.cli("sync", "list", "--skipped")
    leave = world.records()["docs/hr/urlop żółty.md"]
    assert leave.url == "https://example.com/files/hr/urlop%20%C5%BC%C3%B3%C5%82ty.md"
    assert (leave.author, leave.dated_at) == (None, None)

    before = (docs / "parking.md").stat()
    (docs / "parking.md").write_text("Visitors park on level six.")
    os.utime(docs / "parking.md", ns=(before.st_atime_ns, before.st_mtime_ns))
    (docs / "hr").rename(docs / "people")
    assert world.run() == "1 added, 1 changed, 1 unchanged, 1 removed, 4 skipped."
    assert set(world.records()) == {"docs/parking.md", "docs/people/urlop żółty.md", "docs/caf.md"}
    assert "level six" in world.records()["docs/parking.md"].text
    assert "Records removed: 3" in world.cli("sync", "remove", "wiki", "--yes")


@pytest.mark.deployment
def test_a_citation_links_to_its_line(world, docs, models):
    world.follow(docs, scope="system", url="https://git.example.com/ops/docs/-/blob/main")
    world.run()
    world.team.index(models)
    answer = Answerer(models).ask(world.people["ada"], Question("How many days of leave?"))
    cited = answer.citations[0]
    assert cited.line == 7 and cited.url.endswith("ty.md?plain=1#L7")


@pytest.mark.parametrize("mount_point_stays", [False, True])
def test_a_vanished_folder_keeps_its_copy_until_the_owner_has_had_a_day(
    world, docs, mount_point_stays
):
    world.follow(docs)
    world.run()
    moved = docs.rename(docs.with_name("elsewhere"))
    if mount_point_stays:
        docs.mkdir()
    assert "disk is mounted" in world.fail_for_a_day() and not world.records()
    shutil.copytree(moved, docs, dirs_exist_ok=True)
    assert world.run().startswith("2 added") and not world.blockers()


def test_a_part_that_cannot_be_listed_is_kept_while_other_deletions_follow(
    world, docs, monkeypatch
):
    world.follow(docs)
    world.run()
    (docs / "parking.md").rename(docs / "cars.md")
    usual = os.open

    # Root, who runs the tests in CI, is refused nothing.
    def refusing(path, *arguments, **options):
        if path == "hr":
            raise OSError(errno.EACCES, "Permission denied")
        return usual(path, *arguments, **options)

    monkeypatch.setattr(os, "open", refusing)
    assert "could not be listed" in world.failure()
    assert set(world.records()) == {"docs/cars.md", "docs/hr/urlop żółty.md"}


def test_it_takes_over_what_was_imported_from_the_same_folder(world, docs):
    (docs / "old.md").write_text("Since deleted.")
    with zipfile.ZipFile(docs / "archive.zip", "w") as archive:
        archive.writestr("kept.md", "From an archive.")
    import_path(world.team.importer, docs, "team/ops")
    ids = "select source, id from records where source <> 'docs/old.md' order by id"
    before = world.team.sql(ids)
    for name in ("old.md", "archive.zip"):
        (docs / name).unlink()
    assert "now keeps up to date: 3." in world.follow(docs)
    assert world.run() == "0 added, 0 changed, 2 unchanged, 1 removed, 0 skipped."
    assert world.team.sql(ids) == before

    import_path(world.team.importer, docs, "team/ops")
    assert "now keeps up to date: 2." in world.follow(docs)
    assert [row.source for row in world.team.sql(ids)].count("docs/parking.md") == 1


def test_what_a_sync_holds_is_not_imported_beside_it(world, docs, tmp_path):
    world.follow(docs)
    (tmp_path / "link").symlink_to(docs)
    for path in docs, docs / "parking.md", tmp_path, tmp_path / "link":
        with pytest.raises(Conflict, match='The sync "wiki" already keeps'):
            world.cli("import", path, "--scope", "team/ops")
    assert not world.records()
    assert "2 added" in world.cli("import", docs, "--scope", "system")


def test_what_an_admin_erased_stays_out_and_is_not_named(world, docs):
    world.follow(docs)
    world.run()
    (parking,) = world.team.sql("select id from records where source = 'docs/parking.md'")
    erasure.erase(world.people["root"], "record", str(parking.id))
    assert "1 skipped" in world.run()
    assert "docs/parking.md" not in world.records() and "parking" not in world.noted()


def test_a_missing_folder_or_a_file_is_refused(world, docs):
    for path, cause in ((docs / "none", "not there"), (docs / "parking.md", "is a file")):
        with pytest.raises(SetupError, match=cause):
            world.follow(path)


def test_a_link_put_in_after_the_listing_is_not_followed(docs):
    source = disk.Disk(str(docs), None)
    (leave,) = [item for item in source.children(source.root(), []) if item.within]
    (docs / "hr").symlink_to((docs / "hr").rename(docs.parent / "outside"))
    with pytest.raises(Broken, match="could not be opened"):
        source.fetch(leave)


def test_a_disk_that_stops_answering_ends_the_run(docs, monkeypatch):
    released = threading.Event()
    monkeypatch.setattr(disk, "SECONDS_A_CALL", 0.05)
    monkeypatch.setattr(disk.Disk, "_list", lambda *_: released.wait())
    with pytest.raises(Failed, match="took too long"):
        disk.Disk(str(docs), None).root()
    released.set()


def test_better_readers_read_an_unchanged_file_again(world, docs, monkeypatch):
    (docs / "call.srt").write_text("1\n00:00:01,000 --> 00:00:02,000\nAda: We ship.\n")
    world.follow(docs)
    with monkeypatch.context() as earlier:
        earlier.setattr(files, "READING", files.READING - 1)
        earlier.setattr(files, "SUFFIXES", files.SUFFIXES - {".srt"})
        assert world.run() == "2 added, 0 changed, 0 unchanged, 0 removed, 1 skipped."
    assert world.run() == "1 added, 0 changed, 2 unchanged, 0 removed, 0 skipped."
    assert world.records()["docs/call.srt"].text == "[00:00:01] Ada: We ship."


@pytest.mark.skipif(not ocr.available(), reason="Tesseract is not installed")
def test_a_picture_is_read_once_tesseract_is_installed(world, docs, monkeypatch):
    Image.new("L", (50, 50), "white").save(docs / "board.png")
    world.follow(docs)
    with monkeypatch.context() as earlier:
        earlier.setenv("PATH", "")
        assert "install Tesseract" in world.cli("sync", "run", "wiki")
    assert "no words were found" in world.cli("sync", "run", "wiki")
