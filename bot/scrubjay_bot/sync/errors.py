"""How a run fails."""


class Failed(Exception):
    """The text goes into a blocker, so it holds no credential and none of the team's words."""

    wait = 0
    """Seconds that the service asked to be left alone."""

    def __init__(self, cause: str, detail: str = "") -> None:
        super().__init__(cause)
        self.detail = detail
        """The other side's own words, for the operator's terminal alone."""


class Lost(Failed):
    """The credentials work, and the page or folder itself is out of their reach."""


class Broken(Failed):
    """One request failed, and others may not."""


class RateLimited(Failed):
    """A rate limit."""
