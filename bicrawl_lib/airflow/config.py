"""Airflow's configuration for a home. It is passed as environment variables, which other users can't read."""

import base64
import configparser
import hmac
import json
import os
import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import urlsplit

import pendulum
import sqlalchemy

from bicrawl_lib.airflow import home_copy, machine_settings
from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.home import write_private
from bicrawl_lib.paths import DAGS
from bicrawl_lib.settings import NO_SCHEDULE, Settings

LOOPBACK = "127.0.0.1"
DEFAULT_PORT = 8080
SHORTEST_SECRET = 16
MOST_CRAWLERS = 1024
# With the local executor each slot is a process, so there are only as many as the crawlers need, and a few more:
# Airflow often notices a task's end two seconds late, and the next step is not to wait for that slot.
SPARE_SLOTS = 4

# A user's own AIRFLOW__SECTION__KEY outranks these, and so does the home's airflow.cfg.
TUNING = {
    "core.load_examples": False,
    "core.dags_are_paused_at_creation": False,
    "core.simple_auth_manager_users": "admin:admin",
    "core.auth_manager": "bicrawl_lib.airflow.logins.EndingLogins",
    "core.hostname_callable": "socket.gethostname",  # the default asks DNS, for each task
    "core.max_active_tasks_per_dag": MOST_CRAWLERS,
    "core.default_pool_task_slot_count": MOST_CRAWLERS,
    "core.min_serialized_dag_update_interval": 0,
    "dag_processor.min_file_process_interval": 10,  # how soon a new schedule applies
    "dag_processor.print_stats_interval": 0,
    "scheduler.task_instance_heartbeat_timeout": 60,  # how soon a dead worker's task goes to another
    "scheduler.orphaned_tasks_check_interval": 30,  # how soon a task that a restart cut off runs again
    "workers.min_heartbeat_interval": 2,  # a task's end may go unnoticed for this long
    "workers.execution_api_timeout": 30,  # the crawlers may keep every core busy
    "api.enable_swagger_ui": False,  # it loads its assets from a CDN
    "logging.colored_console_log": False,
    "logging.namespace_levels": "http.access=WARNING",
    "celery_broker_transport_options.visibility_timeout": 6 * 3600,
}


def _variable(option: str) -> str:
    return f"AIRFLOW__{option.replace('.', '__').upper()}"


def _variables(options: Mapping[str, object]) -> dict[str, str]:
    return {_variable(option): str(value) for option, value in options.items()}


def airflow_database(url: str) -> sqlalchemy.URL:
    """Airflow's own tables are in a second database, beside the corpus."""
    corpus = sqlalchemy.make_url(url)
    return corpus.set(drivername="postgresql+psycopg", database=f"{corpus.database or corpus.username}_airflow")


def timezone(settings: Settings) -> str:
    """Airflow needs a zone's name, which not every machine records for its own."""
    return settings.timezone or pendulum.now().timezone_name or "UTC"


def check_broker(url: str) -> None:
    if not find_spec("celery") or not find_spec("redis"):
        raise BicrawlError(
            "Workers need the celery extra. In the clone, run pip install '.[celery]' or uv sync --extra celery."
        )
    import redis

    try:
        with redis.Redis.from_url(url, socket_connect_timeout=10, socket_timeout=10) as broker:
            broker.ping()
    except ValueError:
        raise BicrawlError("The broker URL should look like redis://:password@host:6379/0.") from None
    except redis.RedisError as error:
        raise BicrawlError(f"Can't reach the broker: {str(error).rstrip('.')}. Check Redis and its URL.") from None


def given_secret() -> str | None:
    secret = os.environ.get("BICRAWL_SECRET") or None
    if secret and len(secret) < SHORTEST_SECRET:
        raise BicrawlError(
            f"BICRAWL_SECRET has fewer than {SHORTEST_SECRET} characters. Make one with `openssl rand -hex 32`."
        )
    return secret


@dataclass(frozen=True)
class Config:
    settings: Settings
    database: str = field(repr=False)
    api: str = f"http://{LOOPBACK}:{DEFAULT_PORT}"
    broker: str | None = field(default=None, repr=False)

    @property
    def folder(self) -> Path:
        folder = self.settings.home.resolve() / "airflow"
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder.chmod(0o700)  # a user may have made it, for airflow.cfg
        return folder

    @property
    def logs(self) -> Path:
        return self.settings.home.resolve() / "logs/airflow"

    @property
    def passwords_file(self) -> Path:
        return self.folder / "passwords.json"

    @property
    def secret_file(self) -> Path:
        return self.folder / "secret"

    def key(self, purpose: str) -> str:
        """Each key is derived from the deployment's one secret."""
        if not (secret := given_secret()):
            if not self.secret_file.exists():
                write_private(self.secret_file, secrets.token_hex(32))
            secret = self.secret_file.read_text().strip()
        return hmac.new(secret.encode(), purpose.encode(), "sha512").hexdigest()

    def write_local(self, settings: Settings) -> None:
        schedule = None if settings.schedule == NO_SCHEDULE else settings.schedule
        facts = machine_settings.MachineSettings(
            schedule, timezone(settings), settings.proxy, home_copy.delta_of(settings)
        )
        write_private(self.folder / machine_settings.FILE_NAME, json.dumps(facts._asdict()))

    def write_passwords(self) -> list[str]:
        """Give each user a password, as Airflow would print those that it makes into its log. Returns the users."""
        option = "core.simple_auth_manager_users"
        listed = self.environment().get(_variable(option)) or self._own_options()[option]
        users = [entry.partition(":")[0].strip() for entry in listed.split(",")]
        try:
            known = dict(json.loads(self.passwords_file.read_bytes())) if self.passwords_file.exists() else {}
        except (ValueError, TypeError):
            raise BicrawlError(f"{self.passwords_file} is not valid JSON. Delete it to get new passwords.") from None
        passwords = {user: secrets.token_hex(12) for user in users} | known
        write_private(self.passwords_file, json.dumps(passwords, indent=2) + "\n")
        return users

    def _executor(self) -> dict[str, object]:
        if not self.broker:
            return {"core.executor": "bicrawl_lib.airflow.executor.WakingExecutor"}
        return {
            "core.executor": "bicrawl_lib.airflow.celery_executor.PortlessCeleryExecutor",
            "celery.broker_url": self.broker,
            "celery.sync_parallelism": 1,
            "logging.logging_config_class": "bicrawl_lib.airflow.task_logs.LOGGING_CONFIG",
        }

    @property
    def own_file(self) -> Path:
        file = self.folder / "airflow.cfg"
        file.touch(mode=0o600)  # or Airflow fills it with this version's defaults, and paths that a move would break
        return file

    def _own_options(self) -> dict[str, str]:
        parser = configparser.ConfigParser(interpolation=None)
        try:
            parser.read(self.own_file, encoding="utf-8")
        except (configparser.Error, UnicodeDecodeError) as error:
            raise BicrawlError(f"Can't read {self.own_file}: {' '.join(str(error).split())}") from None
        return {f"{section}.{key}": value for section in parser.sections() for key, value in parser[section].items()}

    def overruled(self) -> list[str]:
        """The options in airflow.cfg that can't be obeyed."""
        return sorted(self._own_options().keys() & self._fixed().keys())

    def _tuning(self) -> dict[str, object]:
        tuning = TUNING | {
            "core.parallelism": MOST_CRAWLERS if self.broker else self.settings.crawlers + SPARE_SLOTS,
            "scheduler.scheduler_idle_sleep_time": 0.5 if self.broker else 0,  # the local executor does the waiting
            "api.instance_name": f"bicrawl {', '.join(self.settings.pair)}",
        }
        own = self._own_options()
        return {option: value for option, value in tuning.items() if option not in own}

    def _fixed(self) -> dict[str, object]:
        """What ties Airflow to the home."""
        database = airflow_database(self.database)
        return {
            "core.dags_folder": DAGS,
            "core.execution_api_server_url": f"{self.api}/execution/",
            "core.fernet_key": base64.urlsafe_b64encode(bytes.fromhex(self.key("fernet"))[:32]).decode(),
            "core.simple_auth_manager_passwords_file": self.passwords_file,
            "core.simple_auth_manager_all_admins": False,
            "api.secret_key": self.key("api"),
            "api_auth.jwt_secret": self.key("jwt"),
            "database.sql_alchemy_conn": database.render_as_string(hide_password=False),
            "database.sql_alchemy_conn_async": database.set(drivername="postgresql+psycopg_async").render_as_string(
                hide_password=False
            ),
            "logging.base_log_folder": self.logs,
            "logging.dag_processor_child_process_log_directory": self.logs / "parsing",
            **self._executor(),
        }

    def environment(self) -> dict[str, str]:
        # A task's reports to the API server must not go through the proxy that the environment names for the crawl.
        direct = [os.environ.get("no_proxy") or os.environ.get("NO_PROXY"), urlsplit(self.api).netloc]
        # Tasks take their settings from the database, where this command's variables are already counted in.
        inherited = {name: value for name, value in os.environ.items() if not name.upper().startswith("BICRAWL_")}
        return {
            **_variables(self._tuning()),
            **inherited,
            **_variables(self._fixed()),
            "AIRFLOW_HOME": str(self.folder),
            "AIRFLOW_CONFIG": str(self.own_file),
            "BICRAWL_DATABASE": self.database,
            "no_proxy": "*" if direct[0] == "*" else ",".join(filter(None, direct)),
        }
