from dataclasses import replace

from scrubjay_bot.actions.questions import Answerer
from scrubjay_bot.answer import Question
from scrubjay_bot.llm.endpoint import Endpoint
from scrubjay_bot.settings import Settings

LEAVE = "Employees get 26 days of paid leave a year."
CARRY = "Unused leave carries over until 31 March."
QUESTION = Question("How much paid leave do employees get?")


def claim(text, quote=None, passage=1):
    return {"passage": passage, "quote": text if quote is None else quote, "text": text}


def settings(**given):
    return Settings(_env_file=None, **{"llm": "openai", "llm_model": "small", **given})


def answerer(models, url, protocol="openai", *, local=True, **given):
    """The stand-in is on loopback, so it has to be declared remote."""
    endpoint = Endpoint.of(settings(llm=protocol, llm_url=url, **given))
    return Answerer(models, replace(endpoint, local=local))
