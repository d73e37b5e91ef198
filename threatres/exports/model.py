"""The formats and options of an export."""

from dataclasses import dataclass
from enum import StrEnum

from threatres.model.errors import Refusal


class ExportFormat(StrEnum):
    CSV = "csv"
    XLSX = "xlsx"
    JSON = "json"
    STIX = "stix"
    MISP = "misp"

    @property
    def for_sharing(self) -> bool:
        return self in (ExportFormat.STIX, ExportFormat.MISP)


@dataclass(frozen=True)
class ExportOptions:
    """These affect only STIX and MISP, the formats that are made for sharing."""

    # Keep what only a no-redistribution source said.
    include_restricted: bool = False
    tlp_version: int = 2

    def __post_init__(self) -> None:
        if self.tlp_version not in (1, 2):
            raise Refusal("the TLP version is 1 or 2")
