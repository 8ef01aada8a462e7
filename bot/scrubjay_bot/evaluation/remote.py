"""Asks a running Scrubjay over HTTP, as an agent."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import httpx

from scrubjay_bot.evaluation.cases import Case, Reply
from scrubjay_bot.network import deadline
from scrubjay_storage.errors import Invalid


@contextmanager
def asking_at(url: str, token: str, scope: str | None) -> Iterator[Callable[[Case], Reply]]:
    if not url.startswith(("http://", "https://")):
        raise Invalid("--url needs an http or https URL.")
    if not re.fullmatch("[!-~]+", token):
        raise Invalid("--url needs an agent's token, in --token or SCRUBJAY_TOKEN.")

    def ask(case: Case) -> Reply:
        try:
            body: dict[str, object] = {"question": case.question, "scope": case.scope or scope}
            body |= {"earlier": case.earlier} if case.earlier else {}
            with deadline(120):
                response = client.post(f"{url.rstrip('/')}/v1/ask", json=body)
        except (httpx.HTTPError, httpx.InvalidURL, TimeoutError) as error:
            raise Invalid(f"Cannot reach {url}: {error or type(error).__name__}") from None
        with suppress(ValueError, LookupError, TypeError):
            if response.is_success:
                return Reply.model_validate(response.json())
            raise Invalid(f"{url} answered {response.status_code}: {response.json()['error']}")
        raise Invalid(f"{url} answered {response.status_code}, and not as Scrubjay would.")

    headers, unpooled = (
        {"Authorization": f"Bearer {token}"},
        httpx.Limits(max_keepalive_connections=0),
    )
    with httpx.Client(headers=headers, timeout=120, limits=unpooled) as client:
        yield ask
