"""The role through which other programs read the stable views, and nothing else."""

from typing import NamedTuple

import psycopg
from psycopg import sql

from threatres.model.errors import Refusal
from threatres.store.database import Database, value

ROLE, SCHEMA = "threatres_readonly", "threatres_views"


class ServerAddress(NamedTuple):
    # A folder, if the server is reached through a Unix socket.
    host: str
    port: int
    database: str


def grant_read_access(db: Database) -> ServerAddress:
    """Create the role unless it exists, without a password, and let it read the views."""
    if not value(db, "select to_regrole(%s)", [ROLE]):
        try:
            db.execute(f"create role {ROLE} login")
        except psycopg.errors.InsufficientPrivilege:
            raise Refusal(
                f"this database user may not create roles; have an administrator run `create role {ROLE} login`, "
                "and then run this command again"
            ) from None
    db.execute(f"grant usage on schema {SCHEMA} to {ROLE}; grant select on all tables in schema {SCHEMA} to {ROLE}")
    db.execute(sql.SQL(f"grant connect on database {{}} to {ROLE}").format(sql.Identifier(db.info.dbname)))
    return ServerAddress(db.info.host, db.info.port, db.info.dbname)
