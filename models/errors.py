"""The one failure that users are expected to meet."""


class UserError(Exception):
    """A fault that the user can mend. Its message is one line: the cause, then the way out."""
