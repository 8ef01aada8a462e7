"""Shows at once that a reply is coming, apart from the threads that make the reply."""

import logging
from concurrent.futures import Future, ThreadPoolExecutor

from scrubjay_bot.chat.gateway import Event, Gateway
from scrubjay_bot.delivery.courier import DeliveryError
from scrubjay_bot.translations import written_for

log = logging.getLogger(__name__)


class Signs:
    def __init__(self, gateway: Gateway) -> None:
        self._gateway = gateway
        self._threads = ThreadPoolExecutor(2, "signs")
        self._shown: dict[str, Future[bool]] = {}

    def show(self, event: Event, language: str | None) -> None:
        if event.id not in self._shown:
            self._shown[event.id] = self._threads.submit(self._set, event, True, language)

    def ended(self, event: Event) -> None:
        """By a post, which takes away a sign that was already there."""
        if (sign := self._shown.get(event.id)) and sign.done() and not sign.result():
            self._shown.pop(event.id, None)

    def hide(self, event: Event) -> None:
        if (sign := self._shown.pop(event.id, None)) and not sign.cancel():
            sign.add_done_callback(lambda _: self._threads.submit(self._set, event, False))

    def _set(self, event: Event, working: bool, language: str | None = None) -> bool:
        try:
            with written_for(language):
                return self._gateway.show_working(event, working)
        except DeliveryError as error:
            log.info("Could not show that a reply is coming: %s", error)
            return False
