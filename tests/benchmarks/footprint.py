"""The whole `scrubjay up` on 100,000 passages, with Slack and Discord: start-up and memory."""

import shutil
import tempfile
import time
from contextlib import suppress
from functools import partial

import psutil

from tests.benchmarks.databases import READERS, home, teams
from tests.benchmarks.question_set import question_set
from tests.benchmarks.timing import Report, interleaved, p50
from tests.fakes.discord import FakeDiscord
from tests.fakes.slack import FakeSlack
from tests.support.stack import Stack, eventually

_COMMANDS = ["--help", "scope list", "grant one project/p0", "proposals --as all"]
# So that each process has used the multilingual models too.
_POLISH = "Ile dni urlopu przysługuje pracownikom?"


def main():
    with teams():
        pass
    with tempfile.TemporaryDirectory() as copy, FakeSlack() as slack, FakeDiscord() as discord:
        shutil.copytree(home().path, copy, dirs_exist_ok=True, ignore=lambda *_: ["run"])
        with Stack(copy, {**slack.env, **discord.env}) as stack, Report() as report:
            started = time.perf_counter()
            stack.start()
            ready = time.perf_counter() - started
            for chat in slack, discord:
                chat.wait_connected()
            connected = f"chat connected after {time.perf_counter() - started:.1f}"
            report.figure("ready, s", ready, connected, most=30)

            _use_every_process(stack, [slack, discord])
            _report_memory(stack, report)
            commands = {line: partial(_run, stack, line) for line in _COMMANDS}
            for line, seconds in interleaved(commands, range(5)).items():
                report.figure(f"scrubjay {line}, s", p50(seconds), most=1)
    return report


def _run(stack, line, _):
    stack.cli(*line.split())


def _use_every_process(stack, chats):
    questions = [*question_set().questions[:10], _POLISH]
    stack.team.write("system", "again.md", "\n\n".join(question_set().documents.values())[:60_000])
    for chat in chats:
        _ask_in(chat, stack.team, questions)
    agent = stack.http(stack.team.token("bench", "all"))
    for question in questions:
        agent.post("/v1/ask", json={"question": question}).raise_for_status()
    stack.indexed()


def _ask_in(chat, team, questions):
    user = chat.add_user(name := f"{chat.name}-user")
    eventually(lambda: team.sql("select 1 from people where name = %s", name))
    for scope in ["team/real", *(f"project/p{number}" for number in range(READERS["all"]))]:
        team.grant(name, scope)
    for question in questions:
        chat.dm(user, question)
    eventually(lambda: len(chat.private(user)) >= len(questions), 300)


def _report_memory(stack, report):
    """Proportional set size: pages that processes share are counted once in all."""
    parts = {"up": psutil.Process(stack.process.pid).memory_full_info().pss}
    for name, pid in stack.children().items():
        parts[name] = 0
        for process in [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                parts[name] += process.memory_full_info().pss
    detail = ", ".join(f"{name} {size / 1e9:.2f}" for name, size in parts.items())
    report.figure("memory (PSS), GB", sum(parts.values()) / 1e9, detail, most=4.5)
