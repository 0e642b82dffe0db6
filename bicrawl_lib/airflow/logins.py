"""Airflow's simple logins, made to end when their user is removed, or gets another role, team or password."""

import hmac
import json
from pathlib import Path
from typing import Any

from airflow.api_fastapi.auth.managers.simple.simple_auth_manager import SimpleAuthManager
from airflow.api_fastapi.auth.managers.simple.user import SimpleAuthManagerUser
from airflow.configuration import conf


class EndingLogins(SimpleAuthManager):
    def _stamp(self, name: str) -> str:
        """A token can be read by whoever holds it, so the password is in it only as a keyed hash."""
        role = dict(entry.split(":", 1) for entry in conf.getlist("core", "simple_auth_manager_users"))[name]
        password = json.loads(Path(self.get_generated_password_file()).read_bytes())[name]
        key = conf.get_mandatory_value("api", "secret_key")
        return hmac.new(key.encode(), f"{role}:{password}".encode(), "sha256").hexdigest()

    def serialize_user(self, user: SimpleAuthManagerUser) -> dict[str, Any]:
        return super().serialize_user(user) | {"stamp": self._stamp(user.username)}

    def deserialize_user(self, token: dict[str, Any]) -> SimpleAuthManagerUser:
        """Airflow takes a KeyError or a ValueError for an invalid token."""
        if not hmac.compare_digest(token["stamp"], self._stamp(token["sub"])):
            raise ValueError("the user's role, team or password has changed")
        return super().deserialize_user(token)
