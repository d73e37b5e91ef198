"""The route that downloads an export."""

from typing import Annotated

from fastapi import APIRouter, Query
from fastapi.responses import Response

from threatres.exports.model import ExportFormat, ExportOptions
from threatres.exports.service import export_events
from threatres.incidents.api.filters import EditionQuery, Wanted
from threatres.web.context import CurrentUser, CurrentWorkspace
from threatres.web.downloads import ANY_FILE, Download

router = APIRouter(tags=["incidents"])


@router.get("/export", response_class=Response, responses=ANY_FILE)
def export(
    workspace: CurrentWorkspace,
    user: CurrentUser,
    wanted: Wanted,
    format: Annotated[ExportFormat, Query(description="csv, xlsx, json, parquet, stix or misp.")] = ExportFormat.CSV,
    include_restricted: Annotated[
        bool, Query(description="stix, misp: keep what only a no-redistribution source said.")
    ] = False,
    tlp_version: Annotated[int, Query(ge=1, le=2, description="stix, misp: which set of TLP markings.")] = 2,
    shareable: Annotated[
        bool, Query(description="Other formats: leave out what only a no-redistribution source said.")
    ] = False,
    edition: EditionQuery = None,
) -> Response:
    """Every incident that the filter selects, as a streamed file with its credits and caveats."""
    options = ExportOptions(include_restricted, tlp_version, shareable, edition)
    file = export_events(workspace, user, format, wanted, options)
    return Download(file.filename, file.media_type, file.chunks)
