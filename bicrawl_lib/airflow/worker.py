"""`bicrawl worker`: one more machine for a deployment, with nothing of the home on its disk."""

import hmac
import os
import time

from bicrawl_lib.airflow import config, expiry, home_copy, machine_settings
from bicrawl_lib.airflow.services import Services
from bicrawl_lib.airflow.up import POLL_SECONDS, SECRET_CHECK, Say, health
from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.settings import Settings
from bicrawl_lib.store.database import Database


def work(settings: Settings, api: str | None, broker: str | None, slots: int, say: Say) -> None:
    """Runs until it is interrupted. Of the settings only the database and the proxy count; `home` is for scratch."""
    needed = {"DATABASE": settings.database, "BROKER": broker, "API": api, "SECRET": config.given_secret()}
    if missing := [f"BICRAWL_{name}" for name, value in needed.items() if not value]:
        raise BicrawlError(f"A worker needs {', '.join(missing)}. Set each as it is for the deployment's `bicrawl up`.")
    assert settings.database and api and broker
    if not api.startswith(("http://", "https://")) or "@" in api:
        raise BicrawlError("The API's URL should look like http://host:8080.")
    # A folder of its own, in case `up` runs on the same home.
    own = settings.model_copy(update={"home": settings.home / "worker"})
    setup = config.Config(own, settings.database, api.rstrip("/"), broker)
    config.check_broker(broker)
    with Database(settings.database) as db:
        copy = home_copy.published(db, settings.proxy)
        if not hmac.compare_digest(copy.secret_check, setup.key(SECRET_CHECK)):
            raise BicrawlError("BICRAWL_SECRET is not the deployment's. Set it as it is for `bicrawl up`.")
    if not health(setup.api):
        raise BicrawlError(
            f"Airflow does not answer at {setup.api}. Check BICRAWL_API, and the --host of `bicrawl up`."
        )
    setup.write_local(settings.model_copy(update={"delta": copy.settings["delta"]}))
    # A name of its own, as a machine may have several workers.
    name = f"worker-{os.getpid()}"
    with Services(setup.environment() | {machine_settings.ON_WORKER: "1"}, setup.logs) as services:
        options = ["--concurrency", str(slots), "--skip-serve-logs", "--without-mingle", "--without-gossip"]
        services.start("worker", "celery", "worker", *options, "--celery-hostname", f"{name}@%h", warm=True)
        say(f"Working for {setup.api}, on {slots} tasks at a time. The log is {services.log('worker')}.")
        expiry.start(setup, say, history=False)
        while True:
            services.check()
            time.sleep(POLL_SECONDS)
