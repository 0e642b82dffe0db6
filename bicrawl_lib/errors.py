"""The one error that is shown to users without a traceback."""


class BicrawlError(Exception):
    """Something the user can put right. The message is one line: the cause, then the next step."""


class Unreadable(BicrawlError):
    """A document that gives no text to mine. `reason` is a word or two, fit to count such documents by."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason

    def __str__(self) -> str:
        return f"The document can't be read ({self.reason}). Save its text as a plain text file and use that."
