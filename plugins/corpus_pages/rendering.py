"""The templates, and how they show crawled text."""

import re
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import jinja2
from fastapi import Request, Response
from fastapi.responses import HTMLResponse

from bicrawl_lib.lang import cldr

FOLDER = Path(__file__).parents[1]
# A cookie that carries an action's answer to the next page.
SAID = "bicrawl_said"
# A header of the requests that pages.js makes.
IN_PLACE = "X-In-Place"
RIGHT_TO_LEFT = {"Adlm", "Arab", "Aran", "Hebr", "Mand", "Nkoo", "Rohg", "Samr", "Syrc", "Thaa"}
# Embeddings, overrides and isolates, with which a text could have itself or its neighbours drawn backwards.
_DIRECTION_CONTROLS = dict.fromkeys([*range(0x202A, 0x202F), *range(0x2066, 0x206A)])


@cache
def direction(tag: str) -> str:
    """By the language, since a sentence may well start with a word of another."""
    language, *subtags = tag.split("-")
    script = next((subtag for subtag in subtags if len(subtag) == 4), None) or cldr.writings(language)[0]
    return "rtl" if script in RIGHT_TO_LEFT else "ltr"


def _plain(text: str) -> str:
    """A message marks a name from a settings file with backticks."""
    return re.sub("`([^`]+)`", r"“\1”", text)


def _readable(url: str) -> str:
    """Without its scheme, and with the letters of any script in place of their codes."""
    shown = re.sub("(?:%[89A-Fa-f][0-9A-Fa-f])+", lambda codes: _letters(codes[0]), url.partition("://")[2] or url)
    return shown.replace("%20", " ") if not url.startswith("http") else shown


def _letters(codes: str) -> str:
    text = unquote(codes)
    return text if text.replace("\u200c", "").replace("\u200b", "").isprintable() and "\ufffd" not in text else codes


templates = jinja2.Environment(
    loader=jinja2.FileSystemLoader(FOLDER / "templates"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    finalize=lambda value: value.translate(_DIRECTION_CONTROLS) if isinstance(value, str) else value,
)
templates.filters |= {"number": "{:,}".format, "direction": direction, "plain": _plain, "readable": _readable}


def render(request: Request, name: str, code: int = 200, /, **values: Any) -> Response:
    """Its template gets the request's `visitor`, if it has got so far as to have one."""
    shared = {"page": name, "root": request.scope["root_path"], "visitor": getattr(request.state, "visitor", None)}
    shared["said"] = unquote(request.cookies.get(SAID, ""))
    response = HTMLResponse(templates.get_template(f"{name}.html").render(shared | values), code)
    if shared["said"] and IN_PLACE not in request.headers:
        response.delete_cookie(SAID, request.scope["root_path"])
    return response
