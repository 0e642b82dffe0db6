"""Imports and new minings that a page starts. Each has a process of its own, as it needs the models and minutes."""

import pickle
import shutil
import subprocess
import sys
import threading
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from bicrawl_lib.api import Corpus
from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.message_wording import page_labels
from bicrawl_lib.store import bugs, jobs
from bicrawl_lib.store.database import Database

MOST_DETAILS = 500
# What was done, and a table with more.
Result = tuple[str, list[list[str]]]
Work = Callable[[Corpus], Result]


def remine(site: str, corpus: Corpus) -> Result:
    done = corpus.remine(site, progress=False)
    return f"Read {done.pages:,} pages again: {done.added:,} new pairs, {done.retired:,} retired.", []


def import_folder(folder: Path, source: str, licence: str | None, corpus: Corpus) -> Result:
    """Of uploaded files. The folder is deleted afterwards."""
    try:
        done = corpus.import_files(sorted(folder.iterdir()), source, licence=licence)
    finally:
        shutil.rmtree(folder, ignore_errors=True)
    details = []
    for file in sorted(done.files, key=lambda file: file.status == "paired"):
        twins = f" with {', '.join(file.twins)}" * bool(file.twins)
        details.append([file.name, file.status, file.reason or f"{file.pairs:,} pairs{twins}"])
        details += ([file.name, f"line {n}", f"Its figures disagree: {a} | {b}"] for n, a, b in file.figures_disagree)
    files = ", ".join(f"{n:,} {status}" for status, n in Counter(file.status for file in done.files).items())
    shown = [[cell.replace(f"{folder}/", "") for cell in row] for row in details[:MOST_DETAILS]]
    return f"{done.added:,} new pairs. Files: {files or 'none'}.", shown


def start(corpus: Corpus, work: Work, site: str, title: str, user: str) -> None:
    """`work` is pickled. What becomes of it is stored under the site's name."""
    order = jobs.add(corpus.db, site, title, user), corpus.db.url, corpus.settings, page_labels.get(), work
    process = subprocess.Popen([sys.executable, "-P", "-m", __name__], stdin=subprocess.PIPE)
    threading.Thread(target=process.communicate, args=(pickle.dumps(order),), daemon=True).start()


def _main() -> None:
    job_id, url, settings, labels, work = pickle.load(sys.stdin.buffer)
    page_labels.set(labels)
    with Database(url) as db, db.lock(jobs.lock_of(job_id)), Database(url) as own:
        try:
            jobs.end(db, job_id, *work(Corpus.on(own, settings)))
        except BicrawlError as error:
            jobs.end(db, job_id, str(error), failed=True)
        except Exception as error:
            jobs.end(db, job_id, f"It met a bug in bicrawl: {bugs.describe(error)}.", failed=True)
            raise


if __name__ == "__main__":
    _main()
