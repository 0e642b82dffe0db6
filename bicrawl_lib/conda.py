"""Programs that are installed from conda-forge when they are first needed, once for all of a user's homes."""

import fcntl
import re
import shutil
import subprocess
import sys
from pathlib import Path

from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.paths import cache_folder

# For a process of its own: rattler leaves threads behind, and crawlers are forked from this one.
_INSTALL = """
import asyncio, os, sys, rattler
async def main():
    found = rattler.VirtualPackage.detect()
    records = await rattler.solve(['conda-forge'], [sys.argv[1]], virtual_packages=found)
    await rattler.install(records, sys.argv[2], show_progress=False)
asyncio.run(main())
os._exit(0)
"""


def installed(name: str, major_version: int, megabytes: int, otherwise: str) -> Path:
    """The package's folder. `otherwise` tells the user what to do without the network."""
    cache = cache_folder()
    prefix = cache / f"{name.lower()}-{major_version}"
    complete = prefix / "complete"
    if not complete.exists():
        cache.mkdir(parents=True, exist_ok=True)
        with (cache / "install.lock").open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not complete.exists():
                print(f"Installing {name} {major_version} into {prefix} (once, about {megabytes} MB)", file=sys.stderr)
                shutil.rmtree(prefix, ignore_errors=True)
                command = [sys.executable, "-c", _INSTALL, f"{name.lower()} {major_version}.*", str(prefix)]
                check(command, f"Could not install {name} from conda-forge", f"Check the network, or {otherwise}.")
                complete.touch()
    return prefix


def check(command: list[str], failure: str, advice: str) -> None:
    done = subprocess.run(command, capture_output=True, text=True, cwd="/")
    if done.returncode:
        raise BicrawlError(f"{failure}: {last_line(done.stderr)}. {advice}")


def last_line(text: str) -> str:
    lines = text.strip().splitlines() or ["no message"]
    errors = [line for line in lines if re.search("FATAL|PANIC|[Ee]rror|failed", line)]
    return (errors or lines)[-1].strip().rstrip(".")
