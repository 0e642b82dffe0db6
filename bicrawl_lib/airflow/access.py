"""Who may see and change what on the corpus pages, and what a browser may do with them."""

from typing import Any, NamedTuple
from urllib.parse import urlsplit

from airflow.api_fastapi.app import get_auth_manager
from airflow.api_fastapi.auth.managers.models.resource_details import DagAccessEntity, DagDetails
from airflow.models.dag import DagModel
from fastapi import HTTPException, Request

# The pages show crawled text, so nothing inline may run, and nothing loads from elsewhere.
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; script-src 'self'; connect-src 'self'; "
    "form-action 'self'; frame-ancestors 'self'; base-uri 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class NotAllowed(HTTPException):
    """Refused to a user who is logged in, and whom the login page would not help."""


class Rights(NamedTuple):
    """The rights to a corpus are those to its DAG, which may belong to a team."""

    read: bool
    edit: bool
    start: bool

    @classmethod
    def of(cls, user: Any, dag_id: str) -> "Rights":
        details = DagDetails(id=dag_id, team_name=DagModel.get_team_name(dag_id))

        def may(method: Any, entity: DagAccessEntity | None = None) -> bool:
            return get_auth_manager().is_authorized_dag(method=method, access_entity=entity, details=details, user=user)

        return cls(may("GET"), may("PUT"), may("PUT") and may("POST", DagAccessEntity.RUN))


def from_own_page(request: Request) -> bool:
    """Cookies go to every port of a host, so the login alone doesn't show where a request came from."""
    if site := request.headers.get("sec-fetch-site"):
        return site == "same-origin"
    # Browsers send that header only over HTTPS and to loopback.
    return urlsplit(request.headers.get("origin", "")).netloc == request.url.netloc
