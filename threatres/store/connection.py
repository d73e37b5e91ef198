"""Opens a connection, and refuses a server on which the store would not be safe."""

import re

import orjson
import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg.types.json import set_json_loads
from psycopg.types.string import TextLoader

from threatres.model.errors import Refusal
from threatres.store.database import OWNER_SEARCH_PATH, Database, value

MIN_SERVER_VERSION = 15
# With the first supported version of the server that has each.
_TIMEOUTS = {"statement": 15, "lock": 15, "idle_in_transaction_session": 15, "idle_session": 15, "transaction": 17}
# The driver would take the rest of a password with `@` or `/` for the host or the port, and quote it in an error.
_AMBIGUOUS_PASSWORD = re.compile(r"\w+://(?:[^/]*@[^/?]*@|[^@/]*:[^@/]*/[^?]*@)")
_NOT_A_URL = "THREATRES_DATABASE_URL is not a postgresql:// URL; in a password, write @ as %40, / as %2F and % as %25"


def connection_parameters(url: str) -> dict[str, str]:
    """Such as `host` and `user`, from a URL or from `host=... user=...`."""
    return {name: str(text) for name, text in conninfo_to_dict(url).items()}


def connect(url: str) -> Database:
    """A connection in autocommit, on which ids are text. It reads as the store's owner, who sees everything."""
    if _AMBIGUOUS_PASSWORD.match(url):
        raise Refusal(_NOT_A_URL)
    try:
        db = psycopg.connect(url, autocommit=True, connect_timeout=10)
    except psycopg.ProgrammingError:
        # The driver's own message would quote the URL, password included.
        raise Refusal(_NOT_A_URL) from None
    try:
        prepare(db)
    except Refusal:
        db.close()
        raise
    return db


def prepare(db: Database) -> None:
    """For a connection that has just been opened."""
    if db.info.server_version < MIN_SERVER_VERSION * 10_000:
        raise Refusal(f"PostgreSQL {MIN_SERVER_VERSION} or later is needed")
    if value(db, "select current_setting('threatres.clearance', true)"):
        raise Refusal(
            "this connection shares its session with another, as behind a transaction pooler, so that locks and "
            "clearances would not hold; connect to PostgreSQL directly"
        )
    db.adapters.register_loader("uuid", TextLoader)
    set_json_loads(orjson.loads, db)
    # A resolve is one long transaction, and the next one waits for its lock.
    timeouts = [name for name, version in _TIMEOUTS.items() if db.info.server_version >= version * 10_000]
    db.execute(
        f"""set search_path = {OWNER_SEARCH_PATH}; set threatres.clearance = 'red'; set threatres.groups = '';
        set timezone = 'UTC'; set datestyle = 'ISO'; set jit = off;
        {"; ".join(f"set {name}_timeout = 0" for name in timeouts)}"""
    )
