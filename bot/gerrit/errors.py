"""Gerrit's refusals, sorted by what the caller should do next."""

from models.errors import UserError


class GerritError(UserError):
    """Raised as such when the URL or its certificate is wrong."""

    def __init__(self, message: str, status: int | None = None, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.retry_after = retry_after  # seconds, if the server named them


class Rejected(GerritError):
    """400 or 422: never send it again unchanged."""


class Unauthorized(GerritError):
    """401: the password is wrong or has expired."""


class Forbidden(GerritError):
    """403: a permission is missing."""


class NotFound(GerritError):
    """404: gone, or invisible to this account."""


class Conflict(GerritError):
    """409: the change moved on, or reached a limit. To a read: the project is hidden."""


class Unavailable(GerritError):
    """Nothing was changed. Try again later."""


class Unloadable(Unavailable):
    """Gerrit fails on some changes, as it does for good on a corrupt one."""

    def __init__(self, broken: set[int], public: set[int]) -> None:
        super().__init__(f"Gerrit fails to load change {min(broken)}. Its error log says why.", 500)
        self.broken, self.public = broken, public


class OutcomeUnknown(GerritError):
    """The write may have happened. Read the change before sending it again."""
