"""A team's database, set up through the product's own actions and logins."""

from contextlib import ExitStack
from functools import cached_property

import psycopg
from psycopg.rows import namedtuple_row

from scrubjay_bot.actions import agents, embeddings, people, review, upgrades
from scrubjay_bot.actions import scopes as scope_actions
from scrubjay_bot.text.record_passages import cut_record
from scrubjay_storage import records
from scrubjay_storage.database import Database
from scrubjay_storage.records import Record
from scrubjay_storage.schema import Login


def _login(login):
    return cached_property(lambda team: team.enter_context(Database(team.logins.url(login))))


class Team(ExitStack):
    api = _login(Login.API)
    gateway = _login(Login.GATEWAY)
    importer = _login(Login.IMPORTER)
    operator = _login(Login.OPERATOR)
    worker = _login(Login.WORKER)

    def __init__(self, logins):
        super().__init__()
        self.logins = logins

    def connect(self, login=None):
        """A bare connection: the owner's, which sees everything, unless a login is named."""
        return psycopg.connect(
            self.logins.url(login) if login else self.logins.given,
            autocommit=True,
            options="-c search_path=scrubjay,public",
            row_factory=namedtuple_row,
        )

    def sql(self, query, *parameters):
        with self.connect() as connection:
            cursor = connection.execute(query, parameters or None)
            return cursor.fetchall() if cursor.description else None

    def set_clock(self, moment):
        self.sql(
            "create or replace function clock() returns timestamptz language sql stable"
            f" return timestamptz '{moment.isoformat()}'"
        )

    def add(self, name, *, admin=False, guest=False, grants=None, **routes):
        people.add(self.operator, name, routes, admin=admin, guest=guest)
        for scope, role in (grants or {}).items():
            self.grant(name, scope, role)
        return self.person(name)

    def grant(self, name, scope, role="reader"):
        scope_actions.add_scope(self.operator, scope)
        scope_actions.grant(self.operator, name, scope, role)

    def person(self, name, platform="slack"):
        """As the gateway reads and clicks for them."""
        return self.gateway.on_platform(platform).as_person(people.named(self.operator, name).id)

    def token(self, name, owner, scopes=()):
        return agents.add_agent(self.operator, name, owner, scopes)

    def agent(self, name, owner, scopes=()):
        return self.api.as_agent(self.token(name, owner, scopes))

    def write(self, scope, source, text, **fields):
        """Store a document. It is found by keyword at once, and by meaning after `index`."""
        if not scope.startswith("private/"):
            scope_actions.add_scope(self.operator, scope)
        title = fields.pop("title", source.rpartition(".")[0])
        return self.store(scope, Record(source, source, title, text, **fields))

    def store(self, scope, record):
        """Returns `added`, `changed` or `unchanged`."""
        with self.importer.transaction() as tx:
            return records.store(tx, scope, cut_record(record))

    def index(self, models):
        while upgrades.renew_batch(self.worker) or embeddings.index_batch(self.worker, models):
            pass

    def remember(self, approver, scope, text, kind="fact", **fields):
        """An approved memory."""
        proposal = review.propose(approver, scope, {"kind": kind, "text": text, **fields})
        return review.decide(approver, proposal.id, proposal.sha256, "approved").latest
