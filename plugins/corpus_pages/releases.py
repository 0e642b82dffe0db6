"""Releases: making one, and downloading it."""

import tempfile
from contextlib import ExitStack
from pathlib import Path

from fastapi import APIRouter, Response

from bicrawl_lib.export.options import OF_RELEASES, RELEASE_FORMATS

from .download import Filled, fields, options_of
from .streaming import Download
from .visits import EDITS, Reading

router = APIRouter()


@router.get("/releases")
def listed(visit: Reading, old: str = "", new: str = "") -> Response:
    return visit.page(
        "releases",
        releases=visit.corpus.releases(),
        fields=fields(visit, OF_RELEASES, visit.settings.pairs),
        formats=RELEASE_FORMATS,
        compared=(old, new, visit.corpus.diff_releases(old, new)) if old and new else None,
    )


@router.post("/releases", dependencies=EDITS)
def create(visit: Reading, given: Filled) -> Response:
    name, title, author = (
        str(given.get(field, [""])[0]).replace("\0", "").strip() for field in ("name", "title", "author")
    )
    with tempfile.TemporaryDirectory(prefix="bicrawl-") as folder:
        selection = options_of(given, OF_RELEASES, Path(folder))
        release = visit.corpus.create_release(name, title=title, author=author, **selection)
    return visit.visitor.done(f"Made the release {name}, with {release.rows:,} pairs.", "releases")


@router.get("/release")
def download(visit: Reading, name: str, format: str = "jsonl") -> Response:
    with ExitStack() as stack:
        return Download(stack).zipped(visit.corpus, lambda corpus, to: corpus.export_release(name, to, format), name)
