"""Files: a user's own documents and memories, uploaded as a source."""

import shutil
import tempfile
from functools import partial
from pathlib import Path

from fastapi import APIRouter, Depends, Request, Response

from bicrawl_lib.airflow import jobs
from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.settings import licence_name
from bicrawl_lib.store import jobs as stored_jobs
from bicrawl_lib.store import sources

from .download import Filled
from .streaming import saved
from .visits import EDITS, Reading

MOST_BYTES = 2 * 10**9

router = APIRouter()


@router.get("/files")
def form(visit: Reading) -> Response:
    names = sources.names(visit.db)
    return visit.page("files", sources=names, jobs=stored_jobs.latest(visit.db))


def _within_limit(request: Request) -> None:
    """Before the body is read."""
    if int(request.headers.get("content-length", MOST_BYTES + 1)) > MOST_BYTES:
        raise BicrawlError(
            f"That is over {MOST_BYTES // 10**9} GB. Upload the files in parts, under one source's name."
        )


@router.post("/files", dependencies=[*EDITS, Depends(_within_limit)])
def upload(visit: Reading, given: Filled) -> Response:
    from bicrawl_lib.imports.files import source_name

    source, licence = source_name(str(given.get("source", [""])[0])), given.get("licence")
    stated = licence_name(str(licence[0])) if licence else None
    if "files" not in given:
        raise BicrawlError("Choose the files to upload.")
    folder = Path(tempfile.mkdtemp(prefix="bicrawl-"))
    try:
        count = len([saved(file, folder) for file in given["files"]])
        title = f"Importing {count:,} file{'s' * (count > 1)} into {source}"
        jobs.start(visit.corpus, partial(jobs.import_folder, folder, source, stated), source, title, visit.visitor.name)
    except BaseException:
        shutil.rmtree(folder)
        raise
    return visit.visitor.done("Uploaded. What became of each file is shown below when it has been read.", "files")
