"""One installation: its settings, sources, store and archive."""

from functools import cached_property
from typing import TYPE_CHECKING

from threatres.model.access import OWNER, User
from threatres.settings import Settings
from threatres.store.clearance import read_as
from threatres.store.database import Database, StoreUnavailable, connect
from threatres.store.migrations import migrate
from threatres.store.server import EmbeddedServer
from threatres.store.settings import StorageSettings

if TYPE_CHECKING:
    from threatres.collect.archive import Archive
    from threatres.sources.registry import Registry

DEMO_MARKER = "INVENTED-DATA"


class Workspace:
    """Its parts load on first use, so that a quick command pays only for what it needs."""

    def __init__(self, settings: Settings | None = None) -> None:
        self.settings = settings or Settings()
        # The demo's home never reaches an outside server, which may hold real data.
        if self.is_demo:
            self.settings.database_url = None
        self.server = EmbeddedServer(self.settings)

    @property
    def is_demo(self) -> bool:
        return (self.settings.home / DEMO_MARKER).exists()

    @property
    def database_url(self) -> str:
        outside = self.settings.database_url
        return outside.get_secret_value() if outside else self.server.url

    def connect(self, reader: User = OWNER) -> Database:
        """A new connection to an up-to-date store, starting the embedded server if need be. Use it in `with`.

        Its queries return only what `reader` may see.
        """
        try:
            db = connect(self.database_url)
        except StoreUnavailable:
            if self.settings.database_url:
                raise
            self.server.start()
            db = connect(self.database_url)
        try:
            migrate(db)
            if not reader.sees_everything:
                read_as(db, reader)
        except BaseException:
            db.close()
            raise
        return db

    @cached_property
    def registry(self) -> "Registry":
        from threatres.collect.settings import CollectSettings
        from threatres.sources.registry import load_registry

        return load_registry(self.settings, self.settings.section(CollectSettings).contact)

    @cached_property
    def archive(self) -> "Archive":
        from threatres.collect.archive import Archive

        return Archive(self.settings.section(StorageSettings).archive or str(self.settings.folder("archive")))
