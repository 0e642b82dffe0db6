"""The corpus pages in an Airflow that several teams share."""

import json
import subprocess
import sys

from deployed import environment

# In a process of its own, since Airflow reads its configuration when it is imported.
SCRIPT = """
import json
from airflow import settings
from airflow.api_fastapi.app import init_auth_manager
from airflow.api_fastapi.auth.managers.simple.user import SimpleAuthManagerUser
from airflow.models import Connection, DagModel, import_all_models
from airflow.models.base import Base
from airflow.models.dagbundle import DagBundleModel
from airflow.models.team import Team
from airflow.utils.session import create_session
from bicrawl_lib.airflow.access import Rights
from bicrawl_lib.airflow.dag_corpus import DagCorpus
from bicrawl_lib.airflow.dag_runs import database_url
from bicrawl_lib.errors import BicrawlError

import_all_models()
Base.metadata.create_all(settings.engine)
with create_session() as session:
    for name in ("khmer", "lao"):
        bundle = DagBundleModel(name=name)
        bundle.teams.append(Team(name=name))
        session.add(bundle)
        session.flush()
        session.add(DagModel(dag_id=name, bundle_name=name))
    session.add(Connection("db", "postgres", host="db.test", schema="khmer", team_name="khmer"))
init_auth_manager()


def seen_by(team):
    rights = Rights.of(SimpleAuthManagerUser(username="dara", role="op", teams=[team]), "khmer")
    try:
        return rights, database_url(team, DagCorpus("db"))
    except BicrawlError:
        return rights, None


print(json.dumps([seen_by("khmer"), seen_by("lao")]))
"""


def test_a_teams_corpus_and_connection_are_closed_to_another_team(tmp_path):
    env = environment(AIRFLOW_HOME=str(tmp_path), AIRFLOW__CORE__MULTI_TEAM="true")
    done = subprocess.run([sys.executable, "-P", "-c", SCRIPT], env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    own, other = json.loads(done.stdout.splitlines()[-1])
    assert own == [[True] * 3, "postgresql://db.test/khmer"]
    assert other == [[False] * 3, None]
