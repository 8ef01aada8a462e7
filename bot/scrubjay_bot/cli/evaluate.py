"""The command that scores a team's own questions."""

import json
import textwrap
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from scrubjay_bot.actions import validators
from scrubjay_bot.cli.common import acting_as, progress_bar, remark, table, tell
from scrubjay_bot.settings import SetupError, load_settings
from scrubjay_storage.errors import Invalid

if TYPE_CHECKING:
    from scrubjay_bot.evaluation.cases import Case, Reply
    from scrubjay_bot.evaluation.scores import Score

commands = typer.Typer()

_Ask = Callable[["Case"], "Reply"]


@commands.command("eval")
def evaluate(
    questions: Annotated[
        Path, typer.Argument(metavar="SET", help="A questions.jsonl, or the folder that holds it.")
    ],
    person: Annotated[
        str | None, typer.Option("--as", metavar="NAME", help="Ask here, as this person.")
    ] = None,
    url: Annotated[str | None, typer.Option(help="Ask a running Scrubjay, as an agent.")] = None,
    token: Annotated[str, typer.Option(envvar="SCRUBJAY_TOKEN", help="That agent's token.")] = "",
    replies: Annotated[Path | None, typer.Option(help="Score saved replies instead.")] = None,
    scope: Annotated[str | None, typer.Option(help="Search only this scope and system.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="The figures alone, as JSON.")] = False,
    fit: Annotated[
        bool, typer.Option("--fit", help="Print weights fitted to the set, for SCRUBJAY_WEIGHTS.")
    ] = False,
) -> None:
    """Score the answers to your own questions, and list the misses."""
    from scrubjay_bot.evaluation import question_set, scores
    from scrubjay_bot.evaluation.cases import Case, Reply
    from scrubjay_bot.evaluation.remote import asking_at

    if fit and not person:
        raise Invalid("--fit needs --as NAME, since it reads the models' signals here.")
    if [bool(person), bool(url), bool(replies)].count(True) != 1:
        raise Invalid("Give one of --as NAME, --url URL and --replies FILE.")
    file = questions / "questions.jsonl" if questions.is_dir() else questions
    cases = question_set.read_lines(file, Case)
    documents = question_set.read_documents(file.parent / "docs")
    if not documents and not fit:
        remark(f"There is no docs/ beside {file.name}, so quotes are not checked against files.")
    for doubt in scores.doubtful_labels(cases, documents):
        remark(f"Check {doubt}.")

    scope = scope and validators.scope(scope)
    if fit and person:
        _fit(cases, person, scope)
        return
    if replies:
        given = {reply.id: reply for reply in question_set.read_lines(replies, Reply)}
        if missing := [case.id for case in cases if case.id not in given]:
            raise Invalid(f"{replies} has no reply to: {', '.join(missing[:10])}")
    elif person:
        given = _ask_all(cases, _asking_as(person, scope))
    else:
        given = _ask_all(cases, asking_at(url or "", token.strip(), scope))
    result = scores.score(cases, given, documents)
    if as_json:
        print(json.dumps(result.figures))
    else:
        _report(result)


@contextmanager
def _asking_as(person: str, scope: str | None) -> Iterator[_Ask]:
    from dataclasses import asdict

    from scrubjay_bot.actions.questions import Answerer
    from scrubjay_bot.answer import Question
    from scrubjay_bot.evaluation.cases import Reply

    with acting_as(person) as reader:
        answerer = Answerer.of(load_settings())
        answerer.warm_up()

        def ask(case: "Case") -> Reply:
            question = Question(case.question, tuple(case.earlier))
            return Reply.model_validate(asdict(answerer.ask(reader, question, case.scope or scope)))

        yield ask


def _fit(cases: Sequence["Case"], person: str, scope: str | None) -> None:
    from scrubjay_bot.actions.questions import Answerer, searching_in
    from scrubjay_bot.evaluation import fit
    from scrubjay_bot.models import ModelError

    fit.require_enough(cases)
    builtin, seen = Answerer.of(load_settings()).builtin, []
    with acting_as(person) as reader, progress_bar("Measuring") as progress:
        for case in cases:
            try:
                seen.append(fit.observe(case, searching_in(reader, case.scope or scope), builtin))
            except ModelError as error:
                raise SetupError(str(error)) from None
            progress(len(seen), len(cases))
    print(fit.fit(seen, builtin.scorer).model_dump_json(indent=2))
    remark("Save this, set SCRUBJAY_WEIGHTS to the file, and score it on other questions.")


def _ask_all(cases: Sequence["Case"], asking: AbstractContextManager[_Ask]) -> dict[str, "Reply"]:
    replies = {}
    with asking as ask, progress_bar("Asking") as progress:
        for case in cases:
            started = time.perf_counter()
            replies[case.id] = reply = ask(case)
            reply.seconds = time.perf_counter() - started
            progress(len(replies), len(cases))
    return replies


def _report(result: "Score") -> None:
    for miss in result.misses:
        tell(f"{miss.case.id}, {miss.cause}: {miss.case.question}")
        for evidence in miss.case.evidence[:1]:
            tell(f"  wanted {_quoted(evidence.path or 'any file', evidence.quote)}")
        if cited := miss.cited:
            place = f"{cited.source}:{cited.line}" if cited.line else cited.source
            tell(f"  cited  {_quoted(place, cited.quote)}")
    if result.misses:
        tell("")
    counts = {name: f"{part} of {whole}" for name, (part, whole) in result.counts.items()}
    rows = [[name, f"{value:.3f}", counts.get(name, "")] for name, value in result.figures.items()]
    table(["figure", "value", "count"], rows)


def _quoted(place: str, quote: str) -> str:
    return f'{place} "{textwrap.shorten(quote, 160, placeholder="…")}"' if quote else place
