"""The Airflow plugin that shows the corpus pages. Airflow finds it by its entry point.

Each of Airflow's processes loads every plugin, so the pages, which are in plugins/, are imported on their first use.
"""

import sys
from collections.abc import Awaitable, Callable, MutableMapping
from functools import cache
from importlib import import_module
from typing import Any

from airflow.plugins_manager import AirflowPlugin

from bicrawl_lib.paths import PLUGINS

PREFIX = "/bicrawl"
Scope = MutableMapping[str, Any]
App = Callable[[Scope, Any, Any], Awaitable[None]]


@cache
def _pages() -> App:
    sys.path.append(str(PLUGINS))
    app: App = import_module("corpus_pages.app").app
    return app


class Pages:
    async def __call__(self, scope: Scope, receive: Any, send: Any) -> None:
        from starlette.concurrency import run_in_threadpool

        await (await run_in_threadpool(_pages))(scope, receive, send)


class WithSlash:
    """Without its slash, the pages' address would be taken for one of Airflow's own."""

    def __init__(self, app: App) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Any, send: Any) -> None:
        from starlette.responses import RedirectResponse

        bare = scope["type"] == "http" and scope["path"].removeprefix(scope.get("root_path", "")) == PREFIX
        query = scope.get("query_string", b"").decode("latin-1")
        await (RedirectResponse(f".{PREFIX}/?{query}".removesuffix("?")) if bare else self._app)(scope, receive, send)


def _link() -> str:
    from urllib.parse import urlsplit

    from airflow.configuration import conf

    return f"{urlsplit(conf.get('api', 'base_url', fallback='')).path.rstrip('/')}{PREFIX}/"


class CorpusPages(AirflowPlugin):
    name = "bicrawl"
    fastapi_apps = [{"name": "Corpus", "app": Pages(), "url_prefix": PREFIX}]  # noqa: RUF012
    fastapi_root_middlewares = [{"name": "Corpus without a slash", "middleware": WithSlash}]  # noqa: RUF012
    external_views = [{"name": "Corpus", "href": _link(), "url_route": "corpus", "destination": "nav"}]  # noqa: RUF012
