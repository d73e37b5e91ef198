"""What can be declared about a field of an incident. The declarations themselves are in `incidents/fields.py`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from datetime import date, datetime
from types import NoneType, UnionType
from typing import Annotated, Literal, Union, get_args, get_origin, get_type_hints

from threatres.model.records import RECORD_FIELDS

_SQL_TYPES = {str: "text", int: "integer", bool: "boolean", date: "date", datetime: "timestamptz"}


@dataclass(frozen=True)
class Filter:
    """A command-line option, a query parameter and a control on the search page."""

    help: str
    # By default, the field's own name.
    name: str = ""
    # How the field is compared with the user's value. `any` takes several texts, of which one must match.
    operator: Literal["any", "=", "<=", ">=", ">"] = "any"
    # On the search page. By default, the name in words.
    label: str = ""
    # Whether only the API offers it.
    api_only: bool = False


@dataclass(frozen=True)
class EventField:
    """How one field of an incident is treated.

    The defaults are safe. Every text has leak-site addresses removed before it is exported. In the formats that are
    made for sharing, a value is kept only if a record that may be redistributed states it.
    """

    # Shown in the API's reference and in Dagster.
    about: str
    # Whether it is the best supported of the values that its records give for the record field of the same name.
    # A list has all their items.
    from_records: bool = False
    filters: tuple[Filter, ...] = ()
    # The possible values, when they are few. Its filters then accept only these.
    choices: tuple[str, ...] = ()
    # Turns what a user types into one of the choices, or into "" if it means none of them.
    spelling: Callable[[str], str] | None = None
    # Whether it is threatres's own conclusion, which may be shared whatever the terms of the sources.
    conclusion: bool = False
    is_id: bool = False
    # For a field that many incidents have no value for, words such as "no sector". A filter then counts those apart.
    lacking: str = ""
    exported: bool = True
    # Its name in sheets and JSON, if that differs, and the field that it follows there. By default it goes last.
    exported_as: str = ""
    exported_after: str = ""
    # Adds "LABEL: value." to the incident's description in STIX and MISP.
    description_label: str = ""

    # The rest is filled in by `declared_fields`, from the attribute that this annotates.
    name: str = ""
    # The type of the value, or of each item of a list.
    value_type: type = str
    is_list: bool = False

    @property
    def sql_type(self) -> str:
        return ("uuid" if self.is_id else _SQL_TYPES[self.value_type]) + ("[]" if self.is_list else "")

    def __get_pydantic_json_schema__(
        self, schema: object, handler: Callable[[object], Mapping[str, object]]
    ) -> Mapping[str, object]:
        """Puts `about` in the OpenAPI document. Pydantic's own `Field` would make every command import pydantic."""
        return {**handler(schema), "description": self.about}


def declared_fields(row_type: type) -> tuple[EventField, ...]:
    """The declaration of each attribute of a dataclass. Raises TypeError when one is missing or incomplete."""
    fields = []
    for name, annotation in get_type_hints(row_type, include_extras=True).items():
        if get_origin(annotation) is not Annotated:
            raise TypeError(f"{row_type.__name__}.{name} must be annotated with an EventField")
        hint, declared = get_args(annotation)
        if get_origin(hint) in (Union, UnionType):
            (hint,) = set(get_args(hint)) - {NoneType}
        is_list = get_origin(hint) is list
        field = replace(declared, name=name, value_type=get_args(hint)[0] if is_list else hint, is_list=is_list)
        filters = tuple(replace(option, name=option.name or name) for option in field.filters)
        if field.from_records:
            _check_record_field(field)
        fields.append(replace(field, filters=filters))
    return tuple(fields)


def _check_record_field(field: EventField) -> None:
    if not (stated := RECORD_FIELDS.get(field.name)):
        raise TypeError(f"{field.name} is chosen from records, so Report needs a field of that name")
    if field.exported and not stated.exported:
        raise TypeError(f"{field.name} is exported with incidents, so Report.{field.name} must be `exported` too")
