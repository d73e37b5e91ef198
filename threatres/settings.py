"""Where state lives, and how `threatres.toml` is read. Each feature describes its own tables."""

import os
import tomllib
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, ClassVar, TypeVar

from pydantic import BaseModel, ConfigDict, Field, SecretStr, ValidationError, field_validator

from threatres.features import FEATURES
from threatres.model.errors import Refusal

# Settings name an environment variable and never hold the secret. The pattern refuses a URL pasted here by mistake.
Variable = Annotated[str, Field(pattern=r"^[A-Za-z_]\w*$")]


class Section(BaseModel):
    """A part of the settings file. An unknown key is refused."""

    # A command reads few of the tables, so each validator is built on first use.
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class SettingsTable(Section):
    """A top-level table of the settings file. Its feature also lists `table_name` in `features.py`."""

    table_name: ClassVar[str]


AnyModel = TypeVar("AnyModel", bound=BaseModel)
AnyTable = TypeVar("AnyTable", bound=SettingsTable)


def _default_home() -> Path:
    data_home = Path(os.environ.get("XDG_DATA_HOME") or "~/.local/share")
    return Path(os.environ.get("THREATRES_HOME") or data_home / "threatres")


def _default_database_url() -> SecretStr | None:
    url = os.environ.get("THREATRES_DATABASE_URL")
    return SecretStr(url) if url else None


class Settings(BaseModel):
    """The `THREATRES_*` environment variables, and through `section` the settings file."""

    model_config = ConfigDict(extra="forbid", validate_default=True)

    home: Path = Field(default_factory=_default_home)
    database_url: SecretStr | None = Field(default_factory=_default_database_url)

    @field_validator("home")
    @classmethod
    def _absolute(cls, home: Path) -> Path:
        return home.expanduser().resolve()

    @property
    def file(self) -> Path:
        return self.home / "threatres.toml"

    @cached_property
    def tables(self) -> dict[str, Any]:
        """The settings file as parsed."""
        try:
            tables = tomllib.loads(self.file.read_text("utf-8-sig")) if self.file.exists() else {}
        except ValueError as error:
            raise Refusal(f"{self.file}: {error}") from None
        known = sorted(name for feature in FEATURES for name in feature.settings_tables)
        for name in tables.keys() - known:
            raise Refusal(f"{self.file}: unknown table [{name}]; the tables are {', '.join(known)}")
        return tables

    def section(self, model: type[AnyTable]) -> AnyTable:
        return self.validated(model, self.tables.get(model.table_name, {}), model.table_name)

    def validated(self, model: type[AnyModel], table: object, name: str) -> AnyModel:
        try:
            return model.model_validate(table)
        except ValidationError as error:
            # The value stays out of the message: it may be a secret typed in the wrong place.
            faults = (f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors())
            raise Refusal(f"{self.file}: [{name}] {'; '.join(faults)}") from None

    def folder(self, name: str) -> Path:
        """A private folder in the home, created on demand."""
        self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        (self.home / name).mkdir(mode=0o700, exist_ok=True)
        return self.home / name
