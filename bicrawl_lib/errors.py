"""The one error that is shown to users without a traceback."""


class BicrawlError(Exception):
    """Something the user can put right. The message is one line: the cause, then the next step."""
