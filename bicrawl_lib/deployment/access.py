"""Who may see and change what on the corpus pages, and what a browser may do with them."""

from typing import Any
from urllib.parse import urlsplit

from airflow.api_fastapi.app import get_auth_manager
from airflow.api_fastapi.auth.managers.models.resource_details import DagDetails
from airflow.api_fastapi.core_api.security import GetUserDep
from fastapi import HTTPException, Request

from bicrawl_lib.deployment import DAG_ID

# The pages show crawled text, so nothing inline may run, and nothing loads from elsewhere.
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; script-src 'self'; form-action 'self'; "
    "frame-ancestors 'self'; base-uri 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class NotAllowed(HTTPException):
    """Refused to a user who is logged in, and whom the login page would not help."""


def _may(method: Any, user: Any) -> bool:
    return get_auth_manager().is_authorized_dag(method=method, details=DagDetails(id=DAG_ID), user=user)


def _from_own_page(request: Request) -> bool:
    """Cookies go to every port of a host, so the login alone doesn't show where a request came from."""
    if site := request.headers.get("sec-fetch-site"):
        return site == "same-origin"
    # Browsers send that header only over HTTPS and to loopback.
    return urlsplit(request.headers.get("origin", "")).netloc == request.url.netloc


def check(request: Request, user: GetUserDep) -> None:
    """The rights to the corpus are those to its DAG."""
    if not _may("GET", user):
        raise NotAllowed(403, f"You may not see the corpus. Ask for the right to read {DAG_ID}.")
    request.state.user_name, request.state.may_edit = user.get_name(), _may("PUT", user)
    if request.method != "GET" and not request.state.may_edit:
        raise NotAllowed(403, f"You may not change the corpus. Ask for the right to edit {DAG_ID}.")
    if request.method != "GET" and not _from_own_page(request):
        raise NotAllowed(403, "This request did not come from bicrawl's own pages. Use the form there.")
