"""Connections that a long-running server shares among requests."""

import psycopg
from psycopg_pool import ConnectionPool

from threatres.store.database import Database, prepare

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
        check=ConnectionPool.check_connection,
        timeout=10,
        open=True,
    )
