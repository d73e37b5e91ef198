"""Makes a stricter marking in the settings count at once. Other changes to a source wait for an import or a resolve."""

from threatres.model.markings import read_marking
from threatres.settings import Settings
from threatres.store.database import Database


def restrict_sources(db: Database, settings: Settings) -> None:
    """The tables are read unvalidated, so that a fault in another setting does not leave a source public."""
    tables = settings.tables.get("sources")
    for name, table in tables.items() if isinstance(tables, dict) else ():
        if isinstance(table, dict) and "tlp" in table:
            query = "update sources set tlp = %(tlp)s where name = %(name)s and tlp < %(tlp)s"
            db.execute(query, {"name": name, "tlp": read_marking(str(table["tlp"])).value})
        if isinstance(table, dict) and table.get("redistributable") is False:
            db.execute("update sources set redistributable = false where name = %s and redistributable", [name])
