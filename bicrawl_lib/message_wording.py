"""A message names an option or a next step as its reader sees it: in a shell, or on a page of the UI."""

import shlex
from collections.abc import Mapping
from contextvars import ContextVar

# While a page of the UI is made: what its forms call each option.
page_labels: ContextVar[Mapping[str, str] | None] = ContextVar("page_labels", default=None)


def either(in_shell: str, on_page: str) -> str:
    return in_shell if page_labels.get() is None else on_page


# What advice tells a reader to do, in a shell and on a page. It names them in braces.
_STEPS = {
    "remine": ("run `bicrawl remine`", "press “Mine again” on the site's page"),
    "own_copy": ("use `bicrawl align`", "upload it with its translation on the Files page"),
    "seed": ("run `bicrawl run {}`", "add it on the Sites page"),
    "allow": ("run `bicrawl blacklist remove {}`", "press “Crawl it in full” on the site's page"),
    "reset": ("run `bicrawl blacklist reset {}`", "press “Leave it to the detector” on the site's page"),
    "preview": ("Try the page with `bicrawl preview`", "Look at the page's source"),
    "contact": ("give --contact", "fill in “Contact” on the Settings page"),
    "delay": ("--delay", "“Delay” on the Settings page"),
    "timeout": ("`timeout` in bicrawl.toml", "“Timeout” on the Settings page"),
}


def step(name: str, site: str = "") -> str:
    return either(*_STEPS[name]).format(shlex.quote(site))


def worded(advice: str) -> str:
    return advice.format_map({name: step(name) for name in _STEPS})


def flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def option(name: str) -> str:
    labels = page_labels.get()
    return flag(name) if labels is None else f"“{labels.get(name, name)}”"
