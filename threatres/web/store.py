"""The queries of the web shell."""

from threatres.store.database import Database


def store_version(db: Database) -> tuple[object, ...]:
    """A value that changes whenever any count over the store could have changed."""
    query = """select (select max(id) from threatres.resolves), (select max(id) from threatres.fetches),
        (select max(parsed_at) from threatres.parses),
        (select string_agg(name || tlp, ',' order by name) from threatres.sources)"""
    return db.execute(query).fetchall()[0]


def source_titles(db: Database) -> dict[str, str]:
    return dict(db.execute("select name, title from sources").fetchall())
