"""The templates, and how they show crawled text."""

import re
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
from fastapi import Request, Response
from fastapi.responses import HTMLResponse
from markupsafe import Markup, escape

from bicrawl_lib.lang import cldr

FOLDER = Path(__file__).parents[1]
RIGHT_TO_LEFT = {"Adlm", "Arab", "Aran", "Hebr", "Mand", "Nkoo", "Rohg", "Samr", "Syrc", "Thaa"}
# Embeddings, overrides and isolates, with which a text could have itself or its neighbours drawn backwards.
_DIRECTION_CONTROLS = dict.fromkeys([*range(0x202A, 0x202F), *range(0x2066, 0x206A)])


@cache
def direction(tag: str) -> str:
    """By the language, since a sentence may well start with a word of another."""
    language, *subtags = tag.split("-")
    script = next((subtag for subtag in subtags if len(subtag) == 4), None) or cldr.writings(language)[0]
    return "rtl" if script in RIGHT_TO_LEFT else "ltr"


def _with_code(text: str) -> Markup:
    return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", escape(text)))


templates = jinja2.Environment(
    loader=jinja2.FileSystemLoader(FOLDER / "templates"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    finalize=lambda value: value.translate(_DIRECTION_CONTROLS) if isinstance(value, str) else value,
)
templates.filters |= {"number": "{:,}".format, "direction": direction, "with_code": _with_code}


def render(request: Request, name: str, code: int = 200, /, **values: Any) -> Response:
    """Its template gets the request's `visitor`, if it has got so far as to have one."""
    shared = {"page": name, "root": request.scope["root_path"], "visitor": getattr(request.state, "visitor", None)}
    return HTMLResponse(templates.get_template(f"{name}.html").render(shared | values), code)
