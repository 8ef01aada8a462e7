"""A labelled question, and as much of a reply as scoring reads."""

import unicodedata
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from scrubjay_bot.answer import LONGEST_QUESTION, MOST_EARLIER, Status
from scrubjay_bot.text.language import detect


def _composed(text: str) -> str:
    if "\0" in text:
        raise ValueError("holds a NUL character")
    return unicodedata.normalize("NFC", text)


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, dict) else value


Text = Annotated[str, AfterValidator(_composed)]
Label = Annotated[Text, AfterValidator(lambda text: unicodedata.normalize("NFKC", text).lower())]
Place = Annotated[Text, AfterValidator(lambda path: path.replace("\\", "/").removeprefix("./"))]


class Line(BaseModel):
    model_config = ConfigDict(str_strip_whitespace=True, coerce_numbers_to_str=True)

    id: Text = ""

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            raise ValueError("each entry must be a JSON object, in braces")
        return {key: value for key, value in given.items() if value is not None}


class Evidence(BaseModel):
    # A misspelt `quote` would otherwise make any quote from the file count as right.
    model_config = ConfigDict(str_strip_whitespace=True, coerce_numbers_to_str=True, extra="forbid")

    path: Place = ""
    quote: Text = ""

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if not (self.path or self.quote):
            raise ValueError('needs a "path", a "quote" or both')
        return self


class Case(Line):
    question: Text = Field(min_length=1, max_length=LONGEST_QUESTION)
    earlier: list[Annotated[Text, Field(min_length=1, max_length=LONGEST_QUESTION)]] = Field(
        [], max_length=MOST_EARLIER
    )
    scope: Text | None = None
    lang: Label = ""
    answerable: bool = True
    kind: Label = ""
    evidence: Annotated[list[Evidence], BeforeValidator(_listed)] = []

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.answerable and not self.evidence:
            raise ValueError('give the question "evidence", or "answerable": false')
        self.lang = self.lang or detect(self.question)
        self.kind = self.kind or "unanswerable"
        return self


class Cited(BaseModel):
    quote: Text
    source: Text
    line: int | None = None
    channel: str | None = None
    row: int | None = None


class Reply(Line):
    status: Status
    citations: list[Cited] = []
    nearest: list[Cited] = []
    pages: list[Any] = []
    seconds: float | None = Field(None, ge=0, allow_inf_nan=False)
