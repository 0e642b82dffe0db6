"""An export on its way to a browser. A thread writes it into a pipe, so it takes no room on the server."""

import logging
import os
import re
import shutil
import tempfile
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from contextvars import copy_context
from itertools import count
from pathlib import Path
from typing import Any, BinaryIO

import psycopg
from fastapi.responses import StreamingResponse
from starlette.types import Receive, Scope, Send

from bicrawl_lib.api import Corpus
from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.store.database import Database

CHUNK_BYTES = 1 << 18

log = logging.getLogger(__name__)
# Writes to a path, which is a pipe or an empty folder.
Write = Callable[[Corpus, Path], object]


def saved(upload: Any, folder: Path) -> Path:
    """An uploaded file under its own name, in the folder. Of two with one name, the second is numbered."""
    if isinstance(upload, str):
        raise BicrawlError("A file has to be uploaded. Choose it in the form.")
    name = "".join(sign for sign in Path(upload.filename).name[-60:] if sign.isprintable() and sign not in "\\:")
    names = (f"{f'{n}-' * (n > 1)}{name.lstrip('.') or 'file'}" for n in count(1))
    path = next(folder / name for name in names if not (folder / name).exists())
    with path.open("wb") as file:
        shutil.copyfileobj(upload.file, file)
    return path


def without_folders(message: str) -> str:
    """It names an uploaded file as the user knows it."""
    return re.sub(rf"{re.escape(tempfile.gettempdir())}/bicrawl-\w+/", "", message)


def _cancel(db: Database) -> None:
    with suppress(psycopg.Error):
        db.driver.cancel_safe()


class Download:
    """What it opens goes onto `stack`, and passes to the response if there is one."""

    def __init__(self, stack: ExitStack) -> None:
        self._stack = stack
        self.folder = Path(self._stack.enter_context(tempfile.TemporaryDirectory(prefix="bicrawl-")))

    def zipped(self, corpus: Corpus, write: Write, name: str) -> StreamingResponse:
        (files := self.folder / ".files").mkdir()
        write(corpus, files)
        archive = self._stack.enter_context(Path(shutil.make_archive(str(files), "zip", files)).open("rb"))  # noqa: SIM115
        return _Response(self._chunks(archive, b"", tuple), f"{name}.zip", self._stack.pop_all())

    def streamed(self, corpus: Corpus, write: Write, name: str) -> StreamingResponse:
        """Returns once there is much to send, so that a refusal can still be a page of its own."""
        db, (reading, writing) = self._stack.enter_context(Database(corpus.db.url)), os.pipe()

        def work() -> None:
            try:
                write(corpus.through(db), Path(f"/dev/fd/{writing}"))
            finally:
                os.close(writing)

        job = self._stack.enter_context(ThreadPoolExecutor(1)).submit(copy_context().run, work)
        source = self._stack.enter_context(os.fdopen(reading, "rb"))

        self._stack.callback(_cancel, db)
        if len(first := source.read(CHUNK_BYTES)) < CHUNK_BYTES:
            job.result()
        return _Response(self._chunks(source, first, job.result), name, self._stack.pop_all())

    @staticmethod
    def _chunks(source: BinaryIO, first: bytes, finish: Callable[[], object]) -> Iterator[bytes]:
        yield first
        while chunk := source.read(CHUNK_BYTES):
            yield chunk
        finish()


class _Response(StreamingResponse):
    def __init__(self, chunks: Iterator[bytes], name: str, stack: ExitStack) -> None:
        headers = {"Content-Disposition": f'attachment; filename="{name}"'}
        super().__init__(chunks, media_type="application/octet-stream", headers=headers)
        self._stack = stack

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await super().__call__(scope, receive, send)
        finally:  # also when the browser leaves early
            threading.Thread(target=self._stack.close, daemon=True).start()

    async def stream_response(self, send: Send) -> None:
        try:
            await super().stream_response(send)
        except Exception:
            log.exception("An export failed midway")
            # After an exception, Airflow's middleware would end the body as if it were whole. It passes this message
            # on instead, and the server, which can't obey it, drops the connection: the browser shows a failure.
            await send({"type": "http.response.pathsend", "path": ""})
