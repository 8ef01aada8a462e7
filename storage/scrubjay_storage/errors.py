"""What storage raises in place of the driver's errors."""


class Refused(Exception):
    """The request was understood and turned down. The text is fit to show whoever made it."""


class Invalid(Refused):
    pass


class Unauthenticated(Refused):
    pass


class Forbidden(Refused):
    pass


class NotFound(Refused):
    """Also for what exists but may not be seen, so that the two read alike."""


class Conflict(Refused):
    pass


class Unavailable(Exception):
    """The database cannot be reached now."""


class Full(Unavailable):
    """It answers, but takes no writes: its disk is full, or it has been made read-only."""


class Unfit(Exception):
    """The database or its login is not one Scrubjay can run on. The text says why."""


class Busy(Refused):
    """Too much is waiting already."""
