"""What every page starts from: who asks, about which corpus and language pair, and that corpus's database."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from importlib.metadata import version
from typing import Annotated, Any
from urllib.parse import quote, urlencode
from zoneinfo import ZoneInfo

from airflow.api_fastapi.core_api.security import GetUserDep
from fastapi import Depends, Form, Query, Request, Response
from fastapi.responses import RedirectResponse

from bicrawl_lib.airflow import dag_runs, home_copy, machine_settings
from bicrawl_lib.airflow.access import NotAllowed, Rights, from_own_page
from bicrawl_lib.airflow.dag_corpus import DagCorpus
from bicrawl_lib.api import Corpus
from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.lang.languages import Pair
from bicrawl_lib.settings import Settings
from bicrawl_lib.store import deployment
from bicrawl_lib.store.database import Database

from .rendering import IN_PLACE, SAID, render

PAGE_ROWS = 50
VERSION = version("bicrawl")
PageNumber = Annotated[int, Query(ge=1, le=10**6)]
SentenceId = Annotated[int, Form(alias="id", ge=-(2**63), lt=2**63)]


class NotBegun(Exception):
    """No task of this version has yet set up the corpus's database."""


@dataclass
class Visitor:
    request: Request
    name: str
    may: Rights
    dag_id: str
    corpus: DagCorpus
    dag_ids: list[str]  # of all the corpora that they may see
    pairs: tuple[str, ...] = ()
    # What links and forms carry along, where there is more than one corpus or language pair.
    chosen: dict[str, str] = field(default_factory=dict)

    def url(self, page: str = "", /, **query: object) -> str:
        given = {name: value for name, value in (self.chosen | query).items() if value not in (None, "")}
        return f"{self.request.scope['root_path']}/{page}?{urlencode(given)}".removesuffix("?")

    def go_to(self, page: str = "", /, **query: object) -> Response:
        return RedirectResponse(self.url(page, **query), 303)

    def done(self, message: str, page: str = "", /, **query: object) -> Response:
        """Go to a page, which then says what was done."""
        in_place, url = IN_PLACE in self.request.headers, self.url(page, **query)
        response = Response(status_code=204, headers={"Location": url}) if in_place else RedirectResponse(url, 303)
        path = self.request.scope["root_path"]
        response.set_cookie(SAID, quote(message[:400]), max_age=60, path=path, httponly=True, samesite="strict")
        return response

    def must(self, allowed: bool, right: str) -> None:
        if not allowed:
            raise NotAllowed(403, f"You may not do that. Ask for the right to {right} {self.dag_id}.")
        if self.request.method != "POST" or not from_own_page(self.request):
            raise NotAllowed(403, "This request did not come from bicrawl's own pages. Use the form there.")


def _visitor(request: Request, user: GetUserDep, corpus: str | None = None) -> Visitor:
    corpora = dag_runs.corpora()
    rights = {dag_id: Rights.of(user, dag_id) for dag_id in corpora}
    visible = [dag_id for dag_id in corpora if rights[dag_id].read]
    if not corpora:
        raise BicrawlError("Airflow has no DAG of bicrawl's. Make one with `make_dag`, or mend its import error.")
    if not visible or (corpus and corpus not in visible):
        raise NotAllowed(403, "There is no such corpus that you may see. Ask for the right to read its DAG.")
    dag_id = corpus or visible[0]
    visitor = request.state.visitor = Visitor(
        request, user.get_name(), rights[dag_id], dag_id, corpora[dag_id], visible
    )
    if len(visible) > 1:
        visitor.chosen["corpus"] = dag_id
    return visitor


AnyVisitor = Annotated[Visitor, Depends(_visitor)]


@dataclass
class Visit:
    visitor: Visitor
    corpus: Corpus
    language_pair: Pair

    @property
    def db(self) -> Database:
        return self.corpus.db

    @property
    def settings(self) -> Settings:
        return self.corpus.settings

    @property
    def pair(self) -> str:
        return str(self.language_pair)

    @property
    def zone(self) -> ZoneInfo:
        """The schedule's."""
        return ZoneInfo(
            (self.settings.timezone or "UTC") if self.visitor.corpus.conn_id else machine_settings.read().timezone
        )

    def page(self, name: str, code: int = 200, /, **values: Any) -> Response:
        return render(
            self.visitor.request,
            name,
            code,
            pair=self.pair,
            languages=self.language_pair.tags,
            zone=self.zone,
            **values,
        )


def _visit(visitor: AnyVisitor, pair: str | None = None) -> Iterator[Visit]:
    with Database(dag_runs.database_url(visitor.dag_id, visitor.corpus)) as db:
        if not (copy := deployment.load(db)) or copy.version != VERSION:
            raise NotBegun
        home = machine_settings.folder() / "files" if visitor.corpus.conn_id else machine_settings.folder().parent
        settings = home_copy.settings_of(db, copy, home)
        chosen, visitor.pairs = settings.chosen_pair(pair or settings.pair[0]), settings.pair
        if len(settings.pair) > 1:
            visitor.chosen["pair"] = str(chosen)
        yield Visit(visitor, Corpus.on(db, settings), chosen)


def _editor(visitor: AnyVisitor) -> None:
    visitor.must(visitor.may.edit, "edit")


Reading = Annotated[Visit, Depends(_visit)]
# For each route that changes something.
EDITS = [Depends(_editor)]
