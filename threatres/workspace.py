"""One installation: its settings, sources, store and archive."""

from copy import copy
from functools import cache
from typing import TYPE_CHECKING, Self

from threatres.model.access import OWNER, User
from threatres.settings import Settings
from threatres.store.clearance import read_as
from threatres.store.connection import connect
from threatres.store.database import Database, StoreUnavailable
from threatres.store.migrations import migrate
from threatres.store.server import EmbeddedServer
from threatres.store.settings import StorageSettings
from threatres.store.source_terms import restrict_sources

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
        self.reader = OWNER
        self._has_restricted_sources = False
        # Copies made by `for_reader` share these, so each part still loads only once.
        self._registry, self._archive = cache(self._load_registry), cache(self._open_archive)

    def for_reader(self, reader: User) -> Self:
        """The same installation, with connections that read as this user unless they are asked not to."""
        limited = copy(self)
        limited.reader = reader
        return limited

    @property
    def is_demo(self) -> bool:
        return (self.settings.home / DEMO_MARKER).exists()

    @property
    def database_url(self) -> str:
        outside = self.settings.database_url
        return outside.get_secret_value() if outside else self.server.url

    def connect(self, reader: User | None = None) -> Database:
        """A new connection to an up-to-date store, starting the embedded server if need be. Use it in `with`.

        Its queries return only what `reader` may see. The default is the workspace's own reader.
        """
        reader = reader or self.reader
        try:
            db = connect(self.database_url)
        except StoreUnavailable:
            if self.settings.database_url:
                raise
            self.server.start()
            db = connect(self.database_url)
        try:
            migrate(db)
            # Only once, since a long-running process must not undo a later change to the settings.
            if not self._has_restricted_sources:
                restrict_sources(db, self.settings)
                self._has_restricted_sources = True
            if not reader.sees_everything:
                read_as(db, reader)
        except BaseException:
            db.close()
            raise
        return db

    @property
    def registry(self) -> "Registry":
        return self._registry()

    @property
    def archive(self) -> "Archive":
        return self._archive()

    def _load_registry(self) -> "Registry":
        from threatres.collect.settings import CollectSettings
        from threatres.sources.registry import load_registry

        return load_registry(self.settings, self.settings.section(CollectSettings).contact)

    def _open_archive(self) -> "Archive":
        from threatres.collect.archive import Archive

        return Archive(self.settings.section(StorageSettings).archive or str(self.settings.folder("archive")))
