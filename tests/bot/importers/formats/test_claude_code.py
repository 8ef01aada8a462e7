from scrubjay_bot.importers.folder import import_path
from tests.support.claude import line


def test_a_projects_opt_out_is_honoured_or_said_to_be_out_of_sight(team, tmp_path):
    (history := tmp_path / "history").mkdir()
    for project, wish in (("shop", "{}"), ("diary", '{"record": false}'), ("odd", "{record")):
        (tmp_path / project).mkdir()
        (tmp_path / project / ".scrubjay.json").write_text(wish)
    for project in ("shop", "diary", "odd", "elsewhere"):
        said = line("user", f"In {project}.", project, tmp_path / project)
        (history / f"{project}.jsonl").write_text(said)
    moved = (line("user", "Moving.", cwd=tmp_path / place) for place in ("shop", "diary/2025"))
    (history / "moved.jsonl").write_text("".join(moved))
    summary = import_path(team.importer, history, "system")

    assert sorted(team.sql("select text from records")) == [("In elsewhere.",), ("In shop.",)]
    causes = dict(summary.skipped)
    assert causes["diary.jsonl"] == "diary has opted out of recording"
    assert "opted out" in causes["moved.jsonl"] and "cannot read" in causes["odd.jsonl"]
    [note] = summary.notes
    assert "elsewhere is not on this machine" in note
