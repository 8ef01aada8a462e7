from datetime import UTC, datetime

from scrubjay_bot.answer import Answer, Citation, Question, Status
from scrubjay_bot.llm.writer import Writer
from scrubjay_bot.settings import Settings


def cite(quote, source="leave.md", kind="document", standing="unreviewed"):
    date = datetime(2026, 3, 2, tzinfo=UTC)
    return Citation(quote, source, 3, None, "Finch", date, False, "system", kind, standing)


def claim(text, quote=None, passage=1):
    return {"passage": passage, "quote": text if quote is None else quote, "text": text}


def settings(**given):
    return Settings(_env_file=None, **{"llm": "openai", "llm_model": "small", **given})


def writer(protocol, url, **given):
    return Writer.of(settings(llm=protocol, llm_url=url, **given))


LEAVE = "Employees get 26 days of paid leave a year."
CARRY = "Unused leave carries over until 31 March."
QUESTION = Question("How much paid leave do employees get?")
QUOTED = Answer(Status.ANSWERED, citations=(cite(LEAVE),))
