"""Refuses parameters that a route does not take. Ignoring a misspelt filter would answer a different question."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import get_args, get_origin

from fastapi import Request
from fastapi.dependencies.utils import get_flat_params
from fastapi.params import Query

from threatres.model.errors import Refusal, unknown_value


async def refuse_unknown_parameters(request: Request) -> None:
    """Checks the query, and the names in a form or in a JSON object."""
    route = request.scope["route"]
    if request.query_params:
        declared = {
            parameter.alias: parameter.field_info.annotation
            for parameter in get_flat_params(route.dependant)
            if isinstance(parameter.field_info, Query)
        }
        _refuse_others("parameter", request.query_params, declared.keys())
        for name in request.query_params:
            if len(set(request.query_params.getlist(name))) > 1 and not _takes_several(declared[name]):
                raise Refusal(f"{name} takes one value, and was given several")
    if fields := route.body_field and getattr(route.body_field.field_info.annotation, "model_fields", None):
        _refuse_others("field", await _names_in_body(request), [field.alias or name for name, field in fields.items()])


def _refuse_others(what: str, given: Iterable[str], known: Collection[str]) -> None:
    for name in given:
        if name not in known:
            raise unknown_value(what, name, known)


def _takes_several(annotation: object) -> bool:
    return list in map(get_origin, (annotation, *get_args(annotation)))


async def _names_in_body(request: Request) -> Iterable[str]:
    if "form" in request.headers.get("content-type", ""):
        return await request.form()
    # The route's own validation reports a body that is not a JSON object.
    with suppress(ValueError):
        if isinstance(body := await request.json(), dict):
            return body
    return ()
