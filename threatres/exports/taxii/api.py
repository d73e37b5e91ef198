"""The routes of TAXII 2.1. There is one API root, with one collection that can only be read."""

from collections.abc import Callable, Coroutine, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from http import HTTPStatus
from typing import Annotated, Any

import orjson
from fastapi import APIRouter, Depends, HTTPException, Query, Request
from fastapi.responses import Response
from fastapi.routing import APIRoute
from pydantic import AwareDatetime

from threatres.exports.taxii.model import LARGEST_PAGE, ObjectFilter, ServedObject
from threatres.exports.taxii.service import served_objects
from threatres.model.access import Forbidden
from threatres.model.caveats import CAVEAT
from threatres.model.errors import NotFound, Refusal
from threatres.model.ids import make_id
from threatres.web.context import CurrentWorkspace, Db, current_user
from threatres.web.errors import ANSWERED_ERRORS, status_and_message
from threatres.web.parameters import refuse_unknown_parameters

TAXII, STIX = "application/taxii+json;version=2.1", "application/stix+json;version=2.1"
COLLECTION_ID = make_id("collection", "incidents")
_ROOT = "/taxii2/threatres"
_COLLECTION = {
    "id": COLLECTION_ID,
    "alias": "incidents",
    "title": "Incidents",
    "description": f"Ransomware claims and breach disclosures that may be shared, within your clearance. {CAVEAT}",
    "can_read": True,
    "can_write": False,
    "media_types": [STIX],
}
_ACCEPTED = {TAXII, "application/taxii+json", "application/*", "*/*"}
# Only the latest version of an object is kept, so these all mean that one.
_ANY_VERSION = {"first", "last", "all"}


class _TaxiiRoute(APIRoute):
    """Gives errors in TAXII's own form."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def answer(request: Request) -> Response:
            try:
                return await handle(request)
            except ANSWERED_ERRORS as error:
                status, message = status_and_message(error)
                status = HTTPStatus.BAD_REQUEST if status == HTTPStatus.UNPROCESSABLE_ENTITY else HTTPStatus(status)
                challenge = {"www-authenticate": 'Basic realm="TAXII"'} if status is HTTPStatus.UNAUTHORIZED else {}
                body = {"title": status.phrase, "description": message, "http_status": str(status.value)}
                return _reply(body, status, challenge)

        return answer


async def _check_request(request: Request) -> None:
    offered = (request.headers.get("accept") or "*/*").replace(" ", "").lower().split(",")
    if _ACCEPTED.isdisjoint(media_type.partition(";q=")[0] for media_type in offered):
        raise HTTPException(HTTPStatus.NOT_ACCEPTABLE, f"send Accept: {TAXII}")
    if request.method != "GET":
        raise Forbidden("the collection can only be read")
    if request.path_params.get("collection", COLLECTION_ID) not in (COLLECTION_ID, _COLLECTION["alias"]):
        raise NotFound(f"the only collection is {COLLECTION_ID}")


router = APIRouter(
    route_class=_TaxiiRoute,
    dependencies=[Depends(current_user), Depends(_check_request), Depends(refuse_unknown_parameters)],
)


def _filter(
    added_after: AwareDatetime | None = None,
    limit: Annotated[int, Query(gt=0)] = LARGEST_PAGE,
    resume_after: Annotated[AwareDatetime | None, Query(alias="next")] = None,
    ids: Annotated[str, Query(alias="match[id]")] = "",
    types: Annotated[str, Query(alias="match[type]")] = "",
    versions: Annotated[str, Query(alias="match[version]")] = "last",
    spec_versions: Annotated[str, Query(alias="match[spec_version]")] = "2.1",
) -> ObjectFilter:
    try:
        times = [] if _ANY_VERSION & set(_listed(versions)) else list(map(datetime.fromisoformat, _listed(versions)))
    except ValueError:
        raise Refusal("match[version] takes first, last, all or timestamps") from None
    limit = min(limit, LARGEST_PAGE) if "2.1" in _listed(spec_versions) else 0
    return ObjectFilter(resume_after or added_after, _listed(ids), _listed(types), times, limit)


Wanted = Annotated[ObjectFilter, Depends(_filter)]


@router.get("/taxii2/")
def discovery(request: Request) -> Response:
    root = str(request.url.replace(path=f"{_ROOT}/", query=""))
    return _reply({"title": "threatres", "default": root, "api_roots": [root]})


@router.get(f"{_ROOT}/")
def api_root() -> Response:
    # Nothing can be sent, but the specification asks for a length above zero.
    return _reply({"title": "threatres", "versions": [TAXII], "max_content_length": 1})


@router.get(f"{_ROOT}/collections/")
def collections() -> Response:
    return _reply({"collections": [_COLLECTION]})


@router.get(_ROOT + "/collections/{collection}/")
def collection() -> Response:
    return _reply(_COLLECTION)


@router.api_route(_ROOT + "/collections/{collection}/objects/", methods=["GET", "POST"])
def objects(workspace: CurrentWorkspace, db: Db, wanted: Wanted) -> Response:
    return _page(served_objects(workspace, db, wanted), wanted, "objects", _content)


@router.get(_ROOT + "/collections/{collection}/manifest/")
def manifest(workspace: CurrentWorkspace, db: Db, wanted: Wanted) -> Response:
    return _page(served_objects(workspace, db, wanted), wanted, "objects", _manifest_record)


def _one_object(workspace: CurrentWorkspace, db: Db, wanted: Wanted, id: str) -> list[ServedObject]:
    if not served_objects(workspace, db, ObjectFilter(None, [id], [], [], 1)):
        raise NotFound("the collection has no such object")
    return served_objects(workspace, db, replace(wanted, ids=[id]))


OneObject = Annotated[list[ServedObject], Depends(_one_object)]


@router.api_route(_ROOT + "/collections/{collection}/objects/{id}/", methods=["GET", "DELETE"])
def one_object(found: OneObject, wanted: Wanted) -> Response:
    return _page(found, wanted, "objects", _content)


@router.get(_ROOT + "/collections/{collection}/objects/{id}/versions/")
def versions(found: OneObject, wanted: Wanted) -> Response:
    return _page(found, wanted, "versions", lambda served: _timestamp(served.version, "milliseconds"))


@router.get(_ROOT + "/status/{id}/")
def status() -> Response:
    raise NotFound("nothing can be added, so there is no status")


def _page(
    found: Sequence[ServedObject], wanted: ObjectFilter, key: str, shown: Callable[[ServedObject], object]
) -> Response:
    if not (page := found[: wanted.limit]):
        return _reply({})
    first, last = _timestamp(page[0].date_added), _timestamp(page[-1].date_added)
    paging = {"more": True, "next": last} if len(found) > len(page) else {"more": False}
    headers = {"x-taxii-date-added-first": first, "x-taxii-date-added-last": last}
    return _reply({**paging, key: list(map(shown, page))}, headers=headers)


def _content(served: ServedObject) -> orjson.Fragment:
    return orjson.Fragment(served.content)


def _manifest_record(served: ServedObject) -> dict[str, str]:
    added, version = _timestamp(served.date_added), _timestamp(served.version, "milliseconds")
    return {"id": served.id, "date_added": added, "version": version, "media_type": STIX}


def _timestamp(moment: datetime, precision: str = "microseconds") -> str:
    return moment.astimezone(UTC).isoformat(timespec=precision).replace("+00:00", "Z")


def _listed(text: str) -> list[str]:
    return [item for item in text.replace(" ", "").split(",") if item]


def _reply(body: object, status: int = HTTPStatus.OK, headers: dict[str, str] | None = None) -> Response:
    return Response(orjson.dumps(body), status, headers, TAXII)
