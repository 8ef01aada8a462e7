import json
import threading

import pytest
import uvicorn
from typer.testing import CliRunner

from scrubjay_bot.actions.questions import Answerer
from scrubjay_bot.api.app import create_app
from scrubjay_bot.cli import app
from scrubjay_storage.errors import Invalid
from scrubjay_storage.schema import Login
from tests.support.stack import eventually, free_port

LEAVE = "Employees get 26 days of paid leave a year."
PAYMENTS = "We use Stripe for all card charges and refunds."
DOCS = {"hr/leave.md": f"# Leave\n\n{LEAVE}\n", "tools.md": f"# Tools\n\n{PAYMENTS}\n"}


def case(id, question, path=None, quote="", **more):
    evidence = [{"path": path, "quote": quote}] if path else []
    return {"id": id, "question": question, "answerable": bool(path), "evidence": evidence, **more}


def reply(id, status, *citations, **more):
    cited = [dict(zip(("source", "line", "quote"), c, strict=True)) for c in citations]
    return {"id": id, "status": status, "citations": cited, **more}


CASES = [
    case("leave", "How much paid leave do employees get?", "hr/leave.md", "26 days", lang="en"),
    case("cards", "What do we use for card charges?", "tools.md", PAYMENTS, lang="en"),
    case("hamster", "What should I feed a hamster?", kind="off-topic"),
    case("urlop", "Ile dni urlopu mają pracownicy?", "hr/leave.md", "26 days"),
    case("sick", "Is sick leave paid?", kind="near-miss"),
]
REPLIES = [
    reply("leave", "answered", ("docs/hr/leave.md", 3, LEAVE), seconds=0.1),
    reply("cards", "answered", ("docs/hr/leave.md", 1, LEAVE), ("memory", None, "x"), seconds=0.2),
    reply("hamster", "unknown", seconds=0.3),
    reply("urlop", "degraded", ("docs/hr/leave.md", 3, LEAVE), seconds=0.4),
    reply("sick", "indexing", seconds=0.5),
]
FIGURES = {
    "en first": 0.5,
    "en near-miss declined": 0,
    "en off-topic declined": 1,
    "en right": 0.5,
    "en shown": 0.5,
    "en wrong": 0.5,
    "off-topic silent": 1,
    "pl first": 0,
    "pl right": 0,
    "pl shown": 0,
    "pl wrong": 0,
    "verbatim": 0.5,
    "p50 s": 0.3,
    "p95 s": 0.4,
}


def lines(entries):
    return "".join(json.dumps(entry, ensure_ascii=False) + "\n" for entry in entries)


@pytest.fixture
def folder(tmp_path):
    files = {f"docs/{name}": text for name, text in DOCS.items()}
    for name, text in {**files, "questions.jsonl": lines(CASES), "saved": lines(REPLIES)}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text, encoding="utf-8")
    return tmp_path


def run(*arguments, env=None):
    return CliRunner().invoke(app, ["eval", *map(str, arguments)], env=env, catch_exceptions=False)


def saved(folder, *more):
    return run(folder, "--replies", folder / "saved", *more)


def test_figures_are_shares_by_language_and_kind(folder):
    assert json.loads(saved(folder, "--json").stdout) == FIGURES


def test_an_excerpt_under_i_dont_know_is_shown_but_neither_right_nor_silent(folder):
    nearest = [{"source": "docs/hr/leave.md", "line": 3, "quote": LEAVE}]
    unsure = [reply(case["id"], "unknown", nearest=nearest) for case in CASES]
    (folder / "saved").write_text(lines(unsure))
    figures = json.loads(saved(folder, "--json").stdout)
    wanted = {"en right": 0, "en shown": 0.5, "en off-topic declined": 1, "off-topic silent": 0}
    assert figures.items() > wanted.items()


def test_each_miss_is_listed_with_what_was_wanted_and_what_came(folder):
    misses, figures = saved(folder).stdout.split("\n\n")
    assert misses.splitlines() == [
        "cards, wrong: What do we use for card charges?",
        f'  wanted tools.md "{PAYMENTS}"',
        f'  cited  docs/hr/leave.md:1 "{LEAVE}"',
        "cards, not verbatim: What do we use for card charges?",
        f'  wanted tools.md "{PAYMENTS}"',
        f'  cited  docs/hr/leave.md:1 "{LEAVE}"',
        "urlop, not answered (degraded): Ile dni urlopu mają pracownicy?",
        '  wanted hr/leave.md "26 days"',
        "sick, not declined (indexing): Is sick leave paid?",
    ]
    assert "en right 0.500 1 of 2" in " ".join(figures.split())


def test_without_documents_all_but_verbatim_is_scored(folder):
    (folder / "docs").rename(folder / "elsewhere")
    result = run(folder / "questions.jsonl", "--replies", folder / "saved", "--json")
    assert json.loads(result.stdout) == {k: v for k, v in FIGURES.items() if k != "verbatim"}
    assert "no docs/" in result.stderr


def test_a_label_that_is_not_in_the_documents_is_pointed_out(folder):
    cases = [case("leave", "Leave?", "leaves.md"), case("cards", "Cards?", "tools.md", "PayPal")]
    (folder / "questions.jsonl").write_text(lines(cases))
    assert saved(folder).stderr.splitlines() == [
        "Check leave: there is no leaves.md in docs/.",
        "Check cards: its quote is not in tools.md.",
    ]


@pytest.mark.parametrize(
    "data",
    [
        lines(CASES).replace("\n", "\r\n\r\n").encode("utf-8-sig"),
        lines(CASES).encode("utf-16"),
        lines(CASES).replace("hr/", "hr\\\\").encode(),
        json.dumps(CASES, indent=2).encode(),
        f"```jsonl\n# Asked in March\n{lines(CASES)}```\n".encode(),
    ],
    ids=["windows", "utf-16", "backslashes", "array", "pasted"],
)
def test_the_file_may_be_saved_in_other_ways(folder, data):
    (folder / "questions.jsonl").write_bytes(data)
    assert json.loads(saved(folder, "--json").stdout) == FIGURES


def test_every_bad_line_is_named(folder):
    bad = [
        {"question": "Who?"},
        {"answerable": "perhaps"},
        {"question": "Who?", "evidence": [{"path": "a.md", "qoute": "x"}]},
        CASES[0],
        "Who?",
    ]
    text = lines(CASES[:1]) + '{"question": "Who?}\n' + lines(bad)
    (folder / "questions.jsonl").write_text(text)
    with pytest.raises(Invalid) as refusal:
        saved(folder)
    assert str(refusal.value).split("\n  ")[1:] == [
        "line 2: not valid JSON (Invalid control character)",
        'line 3: give the question "evidence", or "answerable": false',
        "line 4: question: Field required; "
        "answerable: Input should be a valid boolean, unable to interpret input",
        "line 5: evidence.0.qoute: Extra inputs are not permitted",
        'line 6: the id "leave" is used twice',
        "line 7: each entry must be a JSON object, in braces",
    ]


def test_other_mistakes_are_named(folder):
    (folder / "saved").write_text(lines(REPLIES[1:]))
    (folder / "empty").touch()
    for arguments, cause in [
        ([folder], "Give one of"),
        ([folder / "docs", "--as", "ada"], "Cannot read"),
        ([folder / "empty", "--as", "ada"], "is empty"),
        ([folder, "--replies", folder / "saved"], "no reply to: leave"),
        ([folder, "--url", "localhost"], "http or https"),
        ([folder, "--url", "http://localhost"], "token"),
    ]:
        with pytest.raises(Invalid, match=cause):
            run(*arguments)


def test_a_team_is_asked_as_a_person_or_over_http(folder, team, models, monkeypatch):
    team.add("ada")
    for name, text in DOCS.items():
        team.write("system", f"docs/{name}", text)
    team.index(models)
    (folder / "questions.jsonl").write_text(lines(CASES[:3]))
    perfect = {"en off-topic declined": 1, "en right": 1, "en wrong": 0, "verbatim": 1}
    monkeypatch.setattr(Answerer, "of", lambda _: Answerer(models))

    env = {"SCRUBJAY_DATABASE_URL": team.logins.url(Login.OPERATOR)}
    here = run(folder, "--as", "ada", "--json", env=env)
    assert json.loads(here.stdout).items() > perfect.items()

    api, url = create_app(team.api, Answerer(models)), f"http://127.0.0.1:{(port := free_port())}"
    server = uvicorn.Server(uvicorn.Config(api, port=port, log_config=None))
    (serving := threading.Thread(target=server.run)).start()
    try:
        eventually(lambda: server.started)
        there = run(folder, "--url", url, "--token", team.token("tester", "ada"), "--json")
        assert json.loads(there.stdout).items() > perfect.items()
        with pytest.raises(Invalid, match="answered 401: The token is not"):
            run(folder, "--url", url, "--token", "wrong")
    finally:
        server.should_exit = True
        serving.join()
    with pytest.raises(Invalid, match="Cannot reach"):
        run(folder, "--url", url, "--token", "any")
