"""The demo's users. Their passwords are new at every start, and are stored only as hashes."""

import secrets
from dataclasses import dataclass, field
from pathlib import Path

from voxscreen.clinic.callers import OPERATOR
from voxscreen.clinic.errors import Conflict
from voxscreen.gateway.accounts.queries import create_user
from voxscreen.gateway.accounts.recovery import set_password
from voxscreen.gateway.accounts.schemas import NewUser, Role
from voxscreen.runtime.settings import load_settings
from voxscreen.runtime.storage.database import Database


@dataclass(frozen=True)
class Login:
    name: str
    email: str
    role: Role
    password: str = field(default_factory=lambda: secrets.token_hex(8))


def make_logins(data_dir: Path) -> tuple[Login, Login, Login]:
    """A clinician, their colleague and an admin, made as an operator would make them."""
    logins = (
        Login("Demo clinician", "clinician@demo.example", "clinician"),
        Login("Demo colleague", "colleague@demo.example", "clinician"),
        Login("Demo admin", "admin@demo.example", "admin"),
    )
    database = Database(load_settings(data_dir=data_dir))
    for login in logins:
        try:
            create_user(database, OPERATOR, NewUser.model_validate(login, from_attributes=True))
        except Conflict:
            # An earlier visitor may have tried out the second factor, or deactivation.
            set_password(database, login.email, login.password, totp_secret=None, active=True)
    database.close()
    return logins
