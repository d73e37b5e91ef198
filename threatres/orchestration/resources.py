"""The resource through which every asset, op, sensor and schedule reaches the store."""

import traceback
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any, Self

import dagster as dg
import orjson
from pydantic import Field, PrivateAttr

from threatres.model.access import owner_at
from threatres.model.errors import Refusal
from threatres.model.markings import Tlp
from threatres.operations.withheld import withhold
from threatres.progress import steps
from threatres.settings import Settings
from threatres.store.database import Database
from threatres.workspace import Workspace


class Store(dg.ConfigurableResource["Store"]):
    """One installation of threatres: its settings, sources, database and archive."""

    home: str = Field(default="", description="The installation's folder. By default, THREATRES_HOME.")

    _workspace: Workspace | None = PrivateAttr(default=None)
    _serves_command: bool = PrivateAttr(default=False)
    _figures: dict[str, dict[str, Any]] = PrivateAttr(default_factory=dict)

    @classmethod
    def for_command(cls, workspace: Workspace) -> Self:
        store = cls(home=str(workspace.settings.home))
        store._workspace, store._serves_command = workspace, True
        return store

    @property
    def serves_command(self) -> bool:
        """Whether the run is a command's. Dagster keeps what any other run prints, and shows it in its UI."""
        return self._serves_command

    def progress(self, title: str, total: int) -> AbstractContextManager[Callable[[str], None]]:
        """Progress names files and addresses, so only a command shows it."""
        return steps(title, total) if self._serves_command else nullcontext(lambda _: None)

    @property
    def workspace(self) -> Workspace:
        self._workspace = self._workspace or Workspace(Settings(home=Path(self.home)) if self.home else None)
        return self._workspace

    def connect(self, clearance: str = Tlp.RED) -> Database:
        """A psycopg connection, to use in `with`. Read at the clearance `clear` whatever Dagster's UI will show."""
        return self.workspace.connect(owner_at(Tlp(clearance)))

    @property
    def figures(self) -> dict[str, dict[str, Any]]:
        """All that `keep_figures` was given, by asset. A command prints these after a run in its own process."""
        return self._figures

    def keep_figures(self, asset: str, figures: object, public: Collection[str] = ()) -> dict[str, Any]:
        """Keep a mapping or a dataclass for the command. Returns what Dagster may show: numbers, and `public`."""
        self._figures[asset] = plain = orjson.loads(orjson.dumps(figures, default=str))
        return {name: figure for name, figure in plain.items() if isinstance(figure, int | float) or name in public}

    def withhold(self, text: str) -> str:
        return withhold(self.workspace.settings, text)

    @contextmanager
    def guarded(self, private_refusals: bool = False) -> Iterator[Workspace]:
        """Turn an error in the block into a failure that Dagster may show.

        The message of an unexpected error can quote any record, so Dagster gets only its type and its stack.
        A refusal is shown, unless `private_refusals` says that it can name a supplier or quote a record.
        """
        try:
            yield self.workspace
        except dg.Failure:
            raise
        except Refusal as refusal:
            reason = f"refused: {self.withhold(str(refusal))}" if private_refusals else str(refusal)
            raise dg.Failure(reason, allow_retries=False) from None
        except Exception as error:
            stack = dg.MetadataValue.md(f"```\n{''.join(traceback.format_tb(error.__traceback__))}```")
            reason = f"{type(error).__name__}: {self.withhold(str(error))}"
            raise dg.Failure(reason, {"stack": stack}) from None
