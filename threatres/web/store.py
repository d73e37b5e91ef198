"""The one query of the web shell."""

from threatres.store.database import Database


def store_version(db: Database) -> tuple[object, ...]:
    """A value that changes whenever any count over the store could have changed."""
    query = """select (select max(id) from resolves), (select max(id) from fetches),
        (select max(parsed_at) from parses), (select string_agg(name || tlp, ',' order by name) from sources)"""
    return db.execute(query).fetchall()[0]
