"""Connections that a long-running server shares among requests."""

import psycopg
from psycopg_pool import ConnectionPool

from threatres.model.access import ANONYMOUS
from threatres.store.clearance import read_as
from threatres.store.connection import prepare
from threatres.store.database import Database

Pool = ConnectionPool[Database]
# A value that PostgreSQL cannot hold, such as text with a NUL or a number out of range.
UnstorableValue = psycopg.DataError


def open_pool(url: str, size: int) -> Pool:
    return ConnectionPool(
        url,
        min_size=1,
        max_size=size,
        # A prepared statement reuses one plan, but searches for "a" and for "acme" need different plans.
        kwargs={"autocommit": True, "connect_timeout": 10, "prepare_threshold": None},
        configure=prepare,
        # This runs whenever a connection is taken, so no request inherits the reader of the one before it. It also
        # finds a connection that has died.
        check=lambda db: read_as(db, ANONYMOUS),
        timeout=10,
        open=True,
    )
