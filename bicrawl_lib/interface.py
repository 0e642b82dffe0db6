"""A message names an option or a next step as its reader sees it: in a shell, or on a page of the UI."""

from collections.abc import Mapping
from contextvars import ContextVar

# While a page of the UI is made: what its forms call each option.
page_labels: ContextVar[Mapping[str, str] | None] = ContextVar("page_labels", default=None)


def either(in_shell: str, on_page: str) -> str:
    return in_shell if page_labels.get() is None else on_page


def flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def option(name: str) -> str:
    labels = page_labels.get()
    return flag(name) if labels is None else f"“{labels.get(name, name)}”"
