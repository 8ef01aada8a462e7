import os
import subprocess
import unicodedata
from datetime import UTC, datetime

import pytest
from PIL import Image, ImageDraw

from scrubjay_bot.actions.questions import Answerer
from scrubjay_bot.answer import Question
from scrubjay_bot.cards.answers import answer_card
from scrubjay_bot.cards.plain import as_text
from scrubjay_bot.importers.folder import import_path
from scrubjay_bot.importers.formats import ocr
from scrubjay_storage.errors import NotFound

POLISH = "# Urlop\n\nKażdy ma 26 dni urlopu. Zgłoś go wcześniej, najpóźniej w piątek.\n"
CZECH = "# Dovolená\n\nKaždý má pět týdnů. Žádost pošlete předem.\n"


def records(team, columns):
    return [tuple(row) for row in team.sql(f"select {columns} from records order by source")]


@pytest.mark.parametrize("text", [POLISH, CZECH, "# Café\n\nLe déjeuner coûte 12 € – payé.\n"])
def test_a_file_reads_the_same_however_it_was_saved(team, docs, text):
    forms = [text.encode(e) for e in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")]
    forms += [text.replace("\n", end).encode() for end in ("\r\n", "\r")]
    forms += [unicodedata.normalize("NFD", text).encode()]
    forms += [text.encode("cp1252" if "Café" in text else "cp1250")]
    for number, data in enumerate(forms):
        (docs / f"{number}.MD").write_bytes(data)
    import_path(team.importer, docs, "system")

    assert records(team, "text") == [(text,)] * len(forms)
    assert team.sql("select distinct line from passages") == [(3,)]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [(POLISH, "iso8859-2"), ("Отпуск составляет двадцать восемь дней.", "cp1251")],
)
def test_a_guessed_encoding_is_named(team, docs, text, encoding):
    (docs / "a.txt").write_bytes(text.encode(encoding))
    [note] = import_path(team.importer, docs, "system").notes
    assert records(team, "text") == [(text,)]
    assert note.startswith("Read docs/a.txt as ") and note.endswith("save it as UTF-8.")


def test_a_file_that_gives_little_or_nothing_to_quote_is_named(team, docs):
    (docs / "a.md").write_text("~~The hotel limit is 90 EUR.~~")
    (docs / "b.md").write_text("Ask.\n\n<!-- The hotel limit is 90 EUR, for the present. -->")
    assert import_path(team.importer, docs, "system").remarks() == [
        "Nothing in docs/a.md can be quoted.",
        "Only 13% of the text in docs/b.md can be quoted.",
    ]


def test_struck_text_answers_nothing_and_what_replaced_it_does(team, docs, models):
    (docs / "a.html").write_text("<p><s>The hotel limit is 90 EUR.</s><h2>Taxis</h2>")
    (docs / "b.html").write_text("<p>The taxi limit is <s>20 EUR</s> 35 EUR.")
    import_path(team.importer, docs, "system")
    team.index(models)
    ada, answerer = team.add("ada"), Answerer(models)
    assert answerer.ask(ada, Question("What is the hotel limit?")).status == "unknown"
    [citation] = answerer.ask(ada, Question("What is the taxi limit?")).citations
    assert citation.quote == "The taxi limit is ~~20 EUR~~ 35 EUR."


def test_bad_files_are_listed_with_their_cause_and_the_rest_goes_in(team, docs, tmp_path):
    (tmp_path / "outside.md").write_text("Not part of the folder.")
    (docs / "good.txt").write_text("Lunch is at noon.")
    (docs / "empty.md").write_text(" \n")
    (docs / "binary.md").write_bytes(bytes(range(256)))
    (docs / "huge.md").write_bytes(b"a" * 10_000_001)
    (docs / "link.md").symlink_to(tmp_path / "outside.md")
    os.mkfifo(docs / "pipe.md")
    summary = import_path(team.importer, docs, "system")

    causes = dict(summary.skipped)
    assert causes.pop("pipe.md")
    assert causes == {
        "binary.md": "it is not a text file",
        "empty.md": "it is empty",
        "huge.md": "it is larger than 10 MB",
        "link.md": "it is a link to somewhere else",
    }
    assert records(team, "source") == [("docs/good.txt",)]


def test_importing_again_changes_only_what_changed(team, docs):
    for name in "abc":
        (docs / f"{name}.md").write_text(f"Note {name}.")
    import_path(team.importer, docs, "system")
    (docs / "a.md").write_text("Note a, reworded.")
    (docs / "b.md").unlink()
    (docs / "d.md").write_text("Note d.")

    counts = import_path(team.importer, docs, "system").counts
    assert counts == {"added": 1, "changed": 1, "unchanged": 1, "removed": 1}
    assert records(team, "text") == [("Note a, reworded.",), ("Note c.",), ("Note d.",)]


def test_an_emptied_folder_removes_nothing_and_a_namesake_overwrites_nothing(team, docs, tmp_path):
    (docs / "a.md").write_text("Ours.")
    import_path(team.importer, docs, "system")
    (docs / "a.md").unlink()
    import_path(team.importer, docs, "system")
    (other := tmp_path / "other" / "docs").mkdir(parents=True)
    (other / "a.md").write_text("Theirs.")
    import_path(team.importer, other, "system")

    assert sorted(records(team, "text")) == [("Ours.",), ("Theirs.",)]


def test_author_and_date_come_from_the_file_or_git_and_are_never_invented(team, docs):
    (docs / "a.md").write_text("---\nauthor: Wren\ndate: 2026-03-02\n---\nFront matter.")
    (docs / "b.md").write_text("# Title\n\nDate: 30 June 2017\n\nA dated line.")
    (docs / "c ż.md").write_text("Committed.")
    (docs / "d.md").write_text("Committed, then edited.")
    git = ["git", "-c", "user.name=Robin", "-c", "user.email=robin@example.com"]
    for command in (
        ["init"],
        ["remote", "add", "origin", "https://robin:secret@github.com/birdhouse/notes.git"],
        ["add", "."],
        ["commit", "--no-gpg-sign", "-m", "Notes", "--date", "2025-01-02T03:04:05Z"],
    ):
        subprocess.run([*git, *command], cwd=docs.parent, check=True, capture_output=True)
    (docs / "d.md").write_text("Edited.")
    (docs / "e.md").write_text("Date: 01/02/2024\n\nAn ambiguous date.")
    import_path(team.importer, docs, "system")

    assert records(team, "author, dated_at") == [
        ("Wren", datetime(2026, 3, 2, tzinfo=UTC)),
        ("Robin", datetime(2017, 6, 30, tzinfo=UTC)),
        ("Robin", datetime(2025, 1, 2, 3, 4, 5, tzinfo=UTC)),
        (None, None),
        (None, None),
    ]
    [url] = records(team, "url")[2]
    assert url.startswith("https://github.com/birdhouse/notes/blob/")
    assert url.endswith("/docs/c%20%C5%BC.md")


def test_a_part_imported_again_keeps_the_name_and_link_that_the_whole_gave_it(team, docs):
    (docs / "hr").mkdir()
    for name in "hr/a.md", "hr/b.md":
        (docs / name).write_text(f"Old {name}.")
    import_path(team.importer, docs, "system", link_base="https://example.com/docs")
    before = records(team, "source, url")
    assert before[0] == ("docs/hr/a.md", "https://example.com/docs/hr/a.md")

    for part in docs / "hr/a.md", docs / "hr", docs:
        (docs / "hr/a.md").write_text(f"New in {part.name}.")
        assert import_path(team.importer, part, "system").counts["changed"] == 1
        assert records(team, "source, url") == before


def test_an_emptied_file_goes_and_a_damaged_one_is_said_to_stay(team, docs):
    for name in "a.md", "b.md", "c.md":
        (docs / name).write_text(f"Old {name}.")
    import_path(team.importer, docs, "system")
    (docs / "a.md").write_text("\n")
    (docs / "b.md").write_bytes(bytes(range(256)))

    assert import_path(team.importer, docs, "system").skipped == [
        ("a.md", "it is empty"),
        ("b.md", "it is not a text file; what was imported from it is kept"),
    ]
    (docs / "c.md").write_text("")
    assert import_path(team.importer, docs / "c.md", "system").counts == {"removed": 1}
    assert records(team, "text") == [("Old b.md.",)]


def test_a_hidden_folder_imported_on_its_own_outlives_its_parents_import(team, docs):
    (docs / ".notes").mkdir()
    for name in ".notes/a.md", "b.md":
        (docs / name).write_text(f"In {name}.")
    for path in docs / ".notes", docs:
        assert import_path(team.importer, path, "system").counts == {"added": 1}


def test_an_import_that_was_cut_short_resumes_and_removes_nothing(team, docs):
    for name in "abc":
        (docs / f"{name}.md").write_text(f"Note {name}.")

    def interrupt(done, total):
        if done > total / 2:
            raise KeyboardInterrupt

    for _ in range(2):
        with pytest.raises(KeyboardInterrupt):
            import_path(team.importer, docs, "system", progress=interrupt)
        held = len(records(team, "text"))
        assert held >= 2
        assert import_path(team.importer, docs, "system").counts["unchanged"] == held
    assert held == 3


def test_a_row_is_cited_alone_and_a_change_embeds_only_that_row(team, docs, models):
    rows = ["Supplier;Contact;Notice period", "Alder Print;Wren;30 days", "Birch Cloud;Jay;90 days"]
    (docs / "suppliers.csv").write_text("\n".join(rows))
    import_path(team.importer, docs, "system")
    team.index(models)
    answer = Answerer(models).ask(team.add("ada"), Question("What is Birch Cloud's notice period?"))
    assert (
        answer.citations[0].quote == "Supplier: Birch Cloud; Contact: Jay; Notice period: 90 days"
    )
    assert "docs/suppliers.csv, row 3" in as_text(answer_card(answer))

    (docs / "suppliers.csv").write_text("\n".join([rows[0], "Cedar Post;Robin;7 days", *rows[1:]]))
    import_path(team.importer, docs, "system")
    assert team.sql("select line from passages where embedded_by = ''") == [(2,)]


def test_a_missing_scope_or_path_is_named(team, docs):
    with pytest.raises(NotFound, match="scrubjay scope add client/acme"):
        import_path(team.importer, docs, "client/acme")
    with pytest.raises(NotFound, match="no file or folder"):
        import_path(team.importer, docs / "nowhere", "system")


@pytest.mark.skipif(not ocr.available(), reason="Tesseract is not installed")
def test_a_quote_from_a_picture_says_so(team, docs, models):
    picture = Image.new("L", (800, 150), "white")
    ImageDraw.Draw(picture).text((40, 50), "The gate shuts at six.", font_size=40)
    picture.save(docs / "sign.png")
    [note] = import_path(team.importer, docs, "system").notes
    team.index(models)
    answer = Answerer(models).ask(team.add("ada"), Question("When does the gate shut?"))
    assert note.startswith("Read docs/sign.png by OCR")
    assert "read from a picture by OCR" in as_text(answer_card(answer))
