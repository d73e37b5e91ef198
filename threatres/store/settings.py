from pathlib import Path

from threatres.settings import SettingsTable


class StorageSettings(SettingsTable):
    table_name = "storage"

    # A folder with initdb and pg_ctl, for machines that cannot download PostgreSQL.
    postgres_bin: Path | None = None
    # Where payloads are kept, such as s3://bucket/threatres. The default is `archive` in the home.
    archive: str | None = None
