"""Errors that are the user's to fix."""


class UserError(Exception):
    """A mistake in what the user gave or asked. Its text is one line that names the cause.

    Commands print that line and exit with 1; the HTTP APIs answer with a problem document and `status`.
    """

    def __init__(self, message: str, status: int = 422) -> None:
        super().__init__(message)
        self.status = status


class WouldWaitError(Exception):
    """An answer was asked for at once, and needs the network or the disk. Ask again where waiting is allowed."""
