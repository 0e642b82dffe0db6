"""The pages as one application, and what it answers when a request can't be served."""

from collections.abc import Awaitable, Callable
from typing import Literal
from urllib.parse import urlsplit

from airflow.api_fastapi.app import get_auth_manager
from airflow.api_fastapi.core_api.security import get_user
from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, RedirectResponse
from starlette.exceptions import HTTPException

from bicrawl_lib.airflow import access, dag_runs
from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.export.options import OPTIONS
from bicrawl_lib.message_wording import page_labels
from bicrawl_lib.store.database import OUTAGES, cause_of

from . import download, files, overview, pairs, releases, review, settings, sites
from .rendering import FOLDER, render
from .streaming import without_folders
from .visits import NotBegun

LABELS = {name: option.label for name, option in OPTIONS.items()} | settings.LABELS | {"pair": "Language pair"}

app = FastAPI(openapi_url=None)
for part in (overview, sites, files, pairs, review, download, releases, settings):
    app.include_router(part.router, dependencies=[Depends(get_user)])


@app.get("/static/{name}")
def static(name: Literal["pages.css", "pages.js"]) -> Response:
    """Open to all, for the page that says that a login has expired."""
    return FileResponse(FOLDER / "static" / name)


@app.middleware("http")
async def _secure(request: Request, answer: Callable[[Request], Awaitable[Response]]) -> Response:
    page_labels.set(LABELS)
    response = await answer(request)
    response.headers.update(access.HEADERS)
    return response


def _came_from(request: Request) -> str:
    """The page that sent a form, or else the overview."""
    start, sender = f"{request.scope['root_path']}/", urlsplit(request.headers.get("referer", ""))
    return f"{sender.path}?{sender.query}".removesuffix("?") if sender.path.startswith(start) else start


def _error(request: Request, code: int, message: str) -> Response:
    return render(request, "error", code, message=message, link=("Go back", _came_from(request)))


@app.exception_handler(HTTPException)
def _refused(request: Request, error: HTTPException) -> Response:
    if error.status_code not in (401, 403) or isinstance(error, access.NotAllowed):
        return _error(request, error.status_code, error.detail)
    if request.method == "GET":
        here = f"{request.url.path}?{request.url.query}".removesuffix("?")
        return RedirectResponse(get_auth_manager().get_url_login(next_url=here), 303)
    login = get_auth_manager().get_url_login(next_url=_came_from(request))
    message = "Your login has ended, so nothing was saved."
    return render(request, "error", 401, message=message, link=("Log in, then try again", login))


@app.exception_handler(NotBegun)
def _not_begun(request: Request, _: NotBegun) -> Response:
    return render(request, "unready", dag=dag_runs.state(request.state.visitor.dag_id))


@app.exception_handler(BicrawlError)
def _failed(request: Request, error: BicrawlError) -> Response:
    return _error(request, 400, without_folders(str(error)))


@app.exception_handler(RequestValidationError)
def _invalid(request: Request, error: RequestValidationError) -> Response:
    problem = error.errors()[0]
    return _error(request, 400, f"Bad {problem['loc'][-1]}: {problem['msg']}.")


def _outage(request: Request, error: Exception) -> Response:
    return _error(request, 503, f"The database failed: {cause_of(error)}. Try again in a moment.")


for outage in OUTAGES:
    app.add_exception_handler(outage, _outage)
