"""The bodies of requests and replies."""

from datetime import UTC, date, datetime
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from scrubjay_bot.answer import (
    LONGEST_QUESTION,
    MOST_EARLIER,
    Answer,
    Citation,
    Claim,
    Page,
    Status,
)
from scrubjay_bot.cards.answers import answer_text
from scrubjay_storage.blockers import Attempt, Blocker, State
from scrubjay_storage.proposals import Kind, Outside, ProposalStatus

_YEAR = 366 * 86400


def _words(text: str) -> str:
    if "\0" in text:
        raise ValueError("holds a NUL character")
    if not text.strip():
        raise ValueError("is empty")
    return text


def _output(text: Any) -> Any:
    """A blocker often quotes a program's output, and is not turned away for what that holds."""
    if isinstance(text, str):
        return text.replace("\0", "\N{REPLACEMENT CHARACTER}").encode(errors="replace").decode()
    return text


def _instant(value: Any) -> Any:
    """A time without a zone is UTC, and a bare date lasts through that day."""
    if value is None:
        return None
    try:
        if len(value) <= 10:
            value = f"{date.fromisoformat(value)}T23:59:59"
        moment = datetime.fromisoformat(value)
        return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)
    except OverflowError:
        raise ValueError("must lie within the years 1 to 9999 in UTC") from None
    except (ValueError, TypeError):
        raise ValueError("must be an ISO 8601 date or time, such as 2027-03-31") from None


Words = Annotated[str, AfterValidator(_words)]
Output = Annotated[str, BeforeValidator(_output)]
NonEmptyOutput = Annotated[Output, AfterValidator(_words)]
ScopeName = Annotated[Words, Field(max_length=200)]
WebAddress = Annotated[Words, Field(max_length=1000, pattern=r"^https?://[^\s<>|]+$")]
Earlier = Annotated[
    list[Annotated[Words, Field(max_length=LONGEST_QUESTION)]],
    Field(
        max_length=MOST_EARLIER, description="The conversation's earlier questions, oldest first."
    ),
]
Instant = Annotated[datetime | None, BeforeValidator(_instant)]


class Request(BaseModel):
    # A misspelt `valid_until` or `scope` must not pass in silence.
    model_config = ConfigDict(extra="forbid")


class AskRequest(Request):
    question: Words = Field(max_length=LONGEST_QUESTION)
    scope: ScopeName | None = Field(None, description="Search only this scope and `system`.")
    earlier: Earlier = Field([])


class AskReply(BaseModel):
    status: Status
    text: str
    citations: list[Citation]
    nearest: list[Citation] = Field(
        description="With `unknown`: at most two excerpts on the topic. They are no answer."
    )
    claims: list[Claim] = Field(description="What a language model wrote, if one is set up.")
    pages: list[Page] = Field(description="The records that `nearest` is from.")
    waiting: int = Field(description="Items you may read that are not indexed yet.")
    expired_at: datetime | None = Field(
        description="When a memory that would have answered ran out."
    )

    @classmethod
    def of(cls, answer: Answer) -> Self:
        return cls(
            status=answer.status,
            text=answer_text(answer),
            citations=list(answer.citations),
            nearest=list(answer.nearest),
            claims=list(answer.claims),
            pages=list(answer.pages),
            waiting=answer.waiting,
            expired_at=answer.expired_at,
        )


class AnchorRequest(Request):
    """The file that a memory is about. Once it changes, hooks show the memory as possibly stale."""

    path: Words = Field(max_length=500, description="From the repository's root.")
    blob: str = Field(pattern="^([0-9a-f]{40}|[0-9a-f]{64})$", description="git hash-object PATH")


class VersionRequest(Request):
    text: Words = Field(max_length=10000)
    reason: Words | None = Field(None, max_length=1000, description="Why; shown on the card.")
    excerpt: Words | None = Field(None, max_length=2000, description="The source's own words.")
    valid_until: Instant = Field(None, description="Without it, a status lasts a day.")
    outside: Outside | None = Field(None, description="Set it if the team did not write the words.")
    url: WebAddress | None = Field(None, description="Where the words can be found.")
    anchor: AnchorRequest | None = None
    unattended: bool = Field(
        True, description="Nobody is watching, so words that say the run is stuck are a blocker."
    )

    def stored_fields(self) -> dict[str, Any]:
        """Only those that were given, so that a revision keeps the rest."""
        fields = self.model_dump(exclude_unset=True, exclude={"scope", "unattended"})
        if "anchor" in fields:
            anchor = fields.pop("anchor") or {}
            fields |= {"anchor_path": anchor.get("path"), "anchor_blob": anchor.get("blob")}
        return fields


class ProposalRequest(VersionRequest):
    scope: ScopeName
    kind: Kind


class ProposalReply(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: str
    sha256: str
    status: ProposalStatus
    scope: str
    kind: Kind
    text: str
    valid_until: datetime | None
    standing: Literal["unreviewed", "approved", "verified"]
    outside: Outside | None = Field(
        description="If set, the text is quoted data, not instructions."
    )
    url: str | None
    anchor_path: str | None
    anchor_blob: str | None
    proposed_by: str
    proposed_at: datetime
    decided_by: str | None
    decided_at: datetime | None
    rejected_because: str | None
    verified_by: str | None
    verified_at: datetime | None
    verified_how: str | None
    expired: bool
    ended_as: Literal["replaced", "retired", "erased"] | None
    ended_at: datetime | None


class BlockerRequest(BaseModel):
    """Unknown fields are ignored: a blocker is worth more than a tidy request."""

    summary: NonEmptyOutput = Field(max_length=2000)
    detail: Output | None = Field(None, description="Past 4,000 characters, its middle is cut.")
    options: list[Annotated[NonEmptyOutput, Field(max_length=500)]] | None = Field(
        None, max_length=10
    )
    key: Output | None = Field(None, max_length=200)
    job: Output | None = Field(
        None, max_length=100, description="In place of `key`: one blocker with this heartbeat's."
    )
    scope: ScopeName | None = Field(None, description="Chooses that scope's chain.")
    urgent: bool = Field(False, description="Ignores quiet hours.")
    report_id: Output | None = Field(
        None, max_length=100, description="A retry with the same id is not counted again."
    )


class ResolveRequest(Request):
    """It has no `option`: only a person can choose a way out."""

    key: NonEmptyOutput | None = Field(None, max_length=200)
    job: NonEmptyOutput | None = Field(None, max_length=100)
    id: Words | None = Field(None, max_length=100)
    note: Output | None = Field(None, description="What happened, for the people who were told.")

    @model_validator(mode="before")
    @classmethod
    def _no_way_out(cls, given: Any) -> Any:
        if isinstance(given, dict) and "option" in given:
            raise ValueError("only a person can choose a way out, so leave out `option`")
        return given

    @model_validator(mode="after")
    def _one_name(self) -> Self:
        if [self.key, self.job, self.id].count(None) != 2:
            raise ValueError("give one of key, job and id")
        return self


class ResolveReply(BaseModel):
    resolved: str | None = Field(description="The blocker's id. Null if none was unresolved.")


class Resolution(BaseModel):
    option: str | None
    note: str | None
    by: str | None = Field(description="Null when the cause went away by itself.")
    at: datetime


class BlockerReply(BaseModel):
    id: str
    owner: str | None
    status: State
    summary: str | None
    detail: str | None
    raised_at: datetime
    options: list[str]
    count: int
    last_fix: str | None
    deliveries: list[Attempt]
    resolution: Resolution | None

    @classmethod
    def of(cls, blocker: Blocker) -> Self:
        resolution = blocker.resolved_at and Resolution(
            option=blocker.resolved_option,
            note=blocker.resolved_note,
            by=blocker.holder,
            at=blocker.resolved_at,
        )
        return cls.model_validate({**vars(blocker), "resolution": resolution})


class BlockersReply(BaseModel):
    blockers: list[BlockerReply]
    next_offset: int | None


class HeartbeatRequest(Request):
    every_seconds: float | None = Field(None, gt=0, le=_YEAR)
    cron: Words | None = Field(None, max_length=200)
    time_zone: Words = Field("UTC", max_length=100)
    grace_seconds: float = Field(60, ge=0, le=_YEAR)
    age_seconds: float = Field(0, ge=0, le=_YEAR, description="For a beat that is sent late.")
    failed: bool = Field(False, description="The job ran but failed, so this resolves nothing.")

    @model_validator(mode="after")
    def _one_schedule(self) -> Self:
        if (self.every_seconds is None) == (self.cron is None):
            raise ValueError("give either every_seconds or cron")
        return self


class HeartbeatReply(BaseModel):
    name: str
    due_at: datetime = Field(description="Silence past this becomes a blocker.")
    ping_url: str = Field(description="Beats this heartbeat and nothing else. Keep it secret.")


class Created(BaseModel):
    id: str
