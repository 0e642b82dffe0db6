"""`bicrawl up`: Airflow's services on a home, kept in step with the home's settings."""

import socket
import subprocess
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib.metadata import version

import requests

from bicrawl_lib.airflow import DAG_ID, config, expiry, home_copy
from bicrawl_lib.airflow.config import DEFAULT_PORT, LOOPBACK, Config
from bicrawl_lib.airflow.services import AIRFLOW, Services
from bicrawl_lib.api import Corpus
from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.home import with_pairs
from bicrawl_lib.lang.languages import Pair
from bicrawl_lib.rounds import pairs
from bicrawl_lib.settings import FILE_NAME, Settings, checked, read_file
from bicrawl_lib.store import airflow_database, deployment
from bicrawl_lib.store.database import OUTAGES, Database

LOCK = "up"
BUSY = "Airflow is already up on this home. Stop the other `bicrawl up` first."
# Unless a port is given, each further home takes the next free one.
PORTS_TRIED = 20
START_SECONDS = 600
HEALTH_SECONDS = 30
POLL_SECONDS = 0.5
INDEX_SECONDS = 20
SECRET_CHECK = "secret check"

Say = Callable[[str], None]


@contextmanager
def free_port(host: str, port: int | None) -> Iterator[int]:
    """The API server takes seconds to open its port. A claim on the UDP port of that number keeps other homes off."""
    for candidate in [port] if port else range(DEFAULT_PORT, DEFAULT_PORT + PORTS_TRIED):
        with socket.socket(type=socket.SOCK_DGRAM) as claim:
            try:
                claim.bind((LOOPBACK, candidate))
                socket.create_server((host, candidate)).close()
            except OSError as error:
                cause = str(error.strerror).partition(" (")[0]
            else:
                yield candidate
                return
    raise BicrawlError(f"Can't listen on {host}:{candidate}: {cause}. Choose another --port or --host.")


def _migrate(db: Database, setup: Config) -> None:
    """Create Airflow's database and bring it up to this version, which its comment then records."""
    name, wanted = str(config.airflow_database(db.url).database), f"Airflow {version('apache-airflow')}"
    if airflow_database.made_for(db, name) != wanted:
        with Services(setup.environment(), setup.logs) as services:
            if services.start("migration", "db", "migrate").wait():
                services.check()
        airflow_database.note_version(db, name, wanted)


def _publish(db: Database, setup: Config, settings: Settings) -> None:
    home_copy.publish(db, settings, setup.key(SECRET_CHECK))
    setup.write_local(settings)


def _prepare(db: Database, setup: Config) -> None:
    _publish(db, setup, setup.settings)
    _migrate(db, setup)


def health(api: str) -> dict[str, bool]:
    """Whether each of Airflow's parts is healthy. Empty if its API server does not answer."""
    with requests.Session() as session, suppress(requests.RequestException, LookupError, TypeError):
        session.trust_env = False
        session.get(f"{api}/execution/health", timeout=START_SECONDS)  # the tasks' API takes seconds on its first use
        parts = session.get(f"{api}/api/v2/monitor/health", timeout=HEALTH_SECONDS).json()
        return {name: parts[name]["status"] == "healthy" for name in ("scheduler", "dag_processor", "triggerer")}
    return {}


def _ready(setup: Config) -> bool:
    if set(health(setup.api).values()) != {True}:
        return False
    with Database(config.airflow_database(setup.database).render_as_string(hide_password=False)) as db:
        return airflow_database.has_dag(db, DAG_ID)


class _SettingsWatcher:
    """Publishes the home's settings again whenever one of its files changes."""

    def __init__(self, setup: Config, corpus: Corpus, say: Say) -> None:
        self._setup, self._corpus, self._say = setup, corpus, say
        self._sources = home_copy.sources(setup.settings)
        self._seen = self._stamps()

    def _stamps(self) -> list[object]:
        stamps: list[object] = []
        for path in self._sources:
            with suppress(OSError):
                facts = path.stat()
                stamps.append((path, facts.st_mtime_ns, facts.st_size))
        return stamps

    def _read(self) -> Settings:
        """With the pairs that the file names added to the home."""
        with Database(self._setup.database) as db:
            corpus = self._corpus.through(db)
            corpus.reload()
            for pair in checked(read_file(corpus.settings.home / FILE_NAME), {}).pair:
                if str(Pair.parse(pair).bare) not in corpus.settings.pair:
                    pairs.add(db, Pair.parse(pair))
            return with_pairs(db, corpus.settings)

    def check(self) -> None:
        if self._seen == self._stamps():
            return
        self._seen = self._stamps()
        try:
            settings, first = self._read(), self._setup.settings
            if self._sources != (sources := home_copy.sources(settings)):
                self._sources = sources
                self._seen = self._stamps()
            with Database(self._setup.database) as db:
                _publish(db, self._setup, settings)
        except (BicrawlError, OSError) as error:
            with suppress(BicrawlError, *OUTAGES), Database(self._setup.database) as db:
                deployment.note_fault(db, str(error))
            self._say(f"The settings stay as they were. {error}")
        else:
            self._say(f"The new settings apply{'' if settings.database == first.database else ', but for database'}.")


def _keep_indexing(url: str) -> None:
    """For the pairs that no task has added to the search index: those of other commands, and of an earlier release."""
    from bicrawl_lib.corpus import search_index

    while True:
        with suppress(BicrawlError, *OUTAGES), Database(url) as db:
            search_index.catch_up(db)
        time.sleep(INDEX_SECONDS)


def _welcome(setup: Config, user: str) -> str:
    settings = setup.settings
    lines = [
        f"Airflow is up at {setup.api}/",
        f"  Log in    as {user}, with the password in {setup.passwords_file}",
        f"  Corpus    {setup.api}/bicrawl/",
        f"  Schedule  {settings.schedule} ({config.timezone(settings)}), for at most {settings.window}",
        f"  Logs      {setup.logs}",
    ]
    if setup.broker:
        secret = "this BICRAWL_SECRET" if config.given_secret() else f"BICRAWL_SECRET as in {setup.secret_file}"
        lines.append(f"  Workers   tasks wait for `bicrawl worker`, with {secret}")
    return "\n".join([*lines, "Ctrl-C stops it."])


def up(corpus: Corpus, host: str, port: int | None, broker: str | None, say: Say) -> None:
    """Runs until it is interrupted, or a service dies."""
    db, settings = corpus.db, corpus.settings
    with db.lock(LOCK, busy=BUSY), free_port(host, port) as port:
        setup = Config(settings, db.url, f"http://{LOOPBACK if host == '0.0.0.0' else host}:{port}", broker)
        watcher, users = _SettingsWatcher(setup, corpus, say), setup.write_passwords()
        if overruled := setup.overruled():
            say(f"Ignored in {setup.own_file}, as they tie Airflow to the home: {', '.join(overruled)}.")
        say("Starting Airflow…")
        _prepare(db, setup)
        with Services(setup.environment(), setup.logs) as services:
            services.start("api-server", "api-server", "--host", host, "--port", str(port))
            services.start("dag-processor", "dag-processor", quiet=True)
            # The log server would listen on every interface.
            services.start("scheduler", "scheduler", "--skip-serve-logs", warm=True)
            # It has no work here, but Airflow's home page raises an alarm without one.
            services.start("triggerer", "triggerer", "--skip-serve-logs", quiet=True)
            deadline = time.monotonic() + START_SECONDS
            while not _ready(setup):
                services.check()
                if time.monotonic() > deadline:
                    raise BicrawlError(f"Airflow was not ready in {START_SECONDS} s. See the logs in {setup.logs}.")
                time.sleep(POLL_SECONDS)
            say(_welcome(setup, users[0]))
            threading.Thread(target=_keep_indexing, args=(db.url,), daemon=True).start()
            expiry.start(setup, say, history=True)
            while True:
                services.check()
                watcher.check()
                time.sleep(POLL_SECONDS)


def command(corpus: Corpus, args: Sequence[str], broker: str | None) -> int:
    """Run Airflow's own command line on the home, whether it is up or not. Returns the exit status."""
    db = corpus.db
    setup = Config(corpus.settings, db.url, broker=broker)
    try:
        with db.lock(LOCK, busy=BUSY):
            _prepare(db, setup)
    except BicrawlError as error:
        if str(error) != BUSY:  # a running `up` has done it, with its flags
            raise
    return subprocess.run([*AIRFLOW, *args], env=setup.environment()).returncode
