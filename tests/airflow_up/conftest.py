"""The running `bicrawl up`, its database and a browser."""

import shutil
from importlib.util import find_spec
from types import SimpleNamespace

import pytest
from conftest import bicrawl, needs
from deployed import Client, Command, Relay, environment, exported, free_port
from server import Web

from airflow_up import BILINGUAL, OWN_PAGE, PROXY_PASSWORD, SETTINGS, logged_in, states
from bicrawl_lib.airflow import DAG_ID
from bicrawl_lib.demo import web as sample
from bicrawl_lib.home import open_home
from bicrawl_lib.rounds.run import Run
from bicrawl_lib.rounds.tasks import add_seeds
from bicrawl_lib.settings import load


@pytest.fixture(scope="package")
def up(tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("airflow"), free_port()
    home = folder / "语料 库"
    (home / "airflow").mkdir(parents=True)
    (home / "airflow/airflow.cfg").write_text("[core]\nsimple_auth_manager_users = admin:admin,dara:user,guest:viewer")
    (home / "bicrawl.toml").write_text(SETTINGS)
    with Web() as web:
        for url, html in sample.pages().items():
            web.add(url, html)
        relay = Relay(web.port).start()
        proxy = f"http://me:{PROXY_PASSWORD}@127.0.0.1:{relay.port}"
        args = ["up", "--home", home, "--port", port, "--proxy", proxy, "--delay", 0, "--contact", "me@example.org"]
        # Airflow's own traffic has to get past a proxy in the environment.
        env = environment(http_proxy=web.proxy)
        with Command(args, folder / "up.log", env) as command:
            for name, seeds in (("chain", [sample.SEED]), ("round", [*BILINGUAL, "--rounds", 1])):
                bicrawl("run", *seeds, "--home", folder / name, "--proxy", proxy, "--delay", 0, env=environment())
            by_run = {
                "expected": exported("--home", folder / "chain"),
                "of_one_round": exported("--home", folder / "round"),
            }
            assert all(len(corpus) > 30 for corpus in by_run.values())
            command.says("Ctrl-C")
            url = f"http://127.0.0.1:{port}"
            yield SimpleNamespace(
                command=command, home=home, web=web, relay=relay, port=port, url=url, api=Client(url, home), **by_run
            )
        relay.stop()


@pytest.fixture
def db(up):
    """The home's database, emptied."""
    with open_home(load(up.home)) as (db, _):
        tables = db.column(
            """SELECT tablename FROM pg_tables
               WHERE schemaname = 'bicrawl'
                 AND tablename NOT IN ('home', 'migrations', 'deployment', 'language_pairs')"""
        )
        db.execute(f"TRUNCATE {', '.join(tables)}")
        db.execute("UPDATE deployment SET announced_round = 0")
        up.web.log.clear()
        up.web.proxy_status = None
        up.relay.start()
        yield db
        if up.command.process.poll() is None and "running" in states(up.api.runs()):
            # A test has failed in mid-chain.
            up.api.post("/bicrawl/stop", headers=OWN_PAGE)
            up.api.patch(f"/api/v2/dags/{DAG_ID}", json={"is_paused": False})
            up.api.chain(0)


@pytest.fixture
def mined(up, db):
    settings = load(up.home, proxy=up.web.proxy, delay=0)
    add_seeds(db, settings, [sample.SEED])
    Run(settings).complete_here(db)
    return db


@pytest.fixture(scope="package")
def browser():
    needs(find_spec("playwright") and shutil.which("chromium"), "Playwright and Chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=shutil.which("chromium")) as one:
        yield one


@pytest.fixture(scope="package")
def admins_page(browser, up):
    with logged_in(browser, up, "admin") as page:
        yield page


@pytest.fixture
def page(admins_page):
    yield admins_page
    admins_page.goto("about:blank")  # or Overview would keep asking
