"""The formats and options of an export."""

from dataclasses import dataclass
from enum import StrEnum

from threatres.model.errors import Refusal


class ExportFormat(StrEnum):
    CSV = "csv"
    XLSX = "xlsx"
    JSON = "json"
    PARQUET = "parquet"
    STIX = "stix"
    MISP = "misp"

    @property
    def for_sharing(self) -> bool:
        return self in (ExportFormat.STIX, ExportFormat.MISP)


@dataclass(frozen=True)
class ExportOptions:
    # In STIX and MISP, the formats that are made for sharing: keep what only a no-redistribution source said.
    include_restricted: bool = False
    tlp_version: int = 2
    # In the other formats: leave that out, as STIX and MISP do.
    shareable: bool = False
    # By default, today's answers.
    edition: str | None = None

    def __post_init__(self) -> None:
        if self.include_restricted and self.shareable:
            raise Refusal("an export cannot both include restricted records and be shareable")
        if self.tlp_version not in (1, 2):
            raise Refusal("the TLP version is 1 or 2")
