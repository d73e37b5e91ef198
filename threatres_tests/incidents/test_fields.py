"""The two tables of fields agree with the database, the interfaces and the manual."""

import re
from dataclasses import make_dataclass
from pathlib import Path
from typing import Annotated

import pytest

from threatres.exports.formats import tables
from threatres.incidents import fields
from threatres.incidents.model.declarations import EventField, Filter, declared_fields
from threatres.incidents.model.filters import EVENT_FILTERS, EventFilter, FieldFilter
from threatres.incidents.service import publishing, resolver
from threatres.incidents.store.search import search_events
from threatres.model.errors import Refusal
from threatres.resolution.rules.consolidation import most_trusted
from threatres.store.database import column, value
from threatres_tests.builders import claim, load, resolve

FIELDS = {field.name: field for field in fields.ALL_FIELDS}


def test_the_events_table_has_exactly_the_stored_fields(db):
    query = """select attname, replace(format_type(atttypid, null), 'bigint', 'integer') from pg_attribute
        where attrelid = 'events'::regclass and attnum > 0 and not attisdropped
            and attname not in ('scope', 'fingerprint')"""
    declared = {field.name: value(db, "select %s::regtype::text", [field.sql_type]) for field in fields.STORED_FIELDS}
    assert dict(db.execute(query).fetchall()) == declared, "add a migration"


@pytest.mark.parametrize("entity_type", ["victim", "event"])
def test_a_field_that_keeps_every_value_is_never_a_conflict(db, entity_type):
    query = "select attribute from multi_valued where coalesce(entity_type, %(type)s) = %(type)s"
    unions = set(fields.VICTIM_POLICIES if entity_type == "victim" else fields.EVENT_POLICIES)
    assert unions <= set(column(db, query, {"type": entity_type})), "add it to `multi_valued` in a migration"


def test_the_manual_lists_every_export_column():
    manual = (Path(__file__).parents[2] / "docs" / "exports.md").read_text()
    rows = manual.partition("## Columns")[2].partition("\n## ")[0].splitlines()
    listed = [name for row in rows if row.startswith("| `") for name in re.findall(r"`(\w+)`", row.split("|")[1])]
    assert sorted(listed) == sorted([*tables.COLUMNS, "supplier", "supplier_relation"])


def test_a_new_stored_field_can_be_exported_without_moving_any_column(monkeypatch):
    new = EventField("", name="entry_point", exported_after=tables.EXPORTED_FIELDS[-1].name)
    monkeypatch.setattr(tables, "ALL_FIELDS", (new, *fields.ALL_FIELDS))
    assert tables._column_order() == [*tables.EXPORTED_FIELDS, new]


def test_every_filter_is_an_option_a_parameter_and_a_control(cli, client):
    paths = client.app.openapi()["paths"]
    helps, page = [cli(command, "--help").out for command in ("search", "export")], client.get("/search").text
    for name, declared in EVENT_FILTERS.items():
        for path in ("/api/v1/events", "/api/v1/export"):
            assert name in [parameter["name"] for parameter in paths[path]["get"]["parameters"]]
        offered = [*(f"--{name.replace('_', '-')} " in text for text in helps), f'name="{name}"' in page]
        assert offered == [not declared.option.api_only] * 3, name


@pytest.mark.parametrize(
    ("name", "annotation", "cause"),
    [
        ("cause", str, "must be annotated"),
        ("motive", Annotated[str, EventField("", from_records=True)], "needs a field of that name"),
        ("description", Annotated[str, EventField("", from_records=True)], "must be `exported` too"),
    ],
)
def test_an_incomplete_declaration_is_refused(name, annotation, cause):
    with pytest.raises(TypeError, match=cause):
        declared_fields(make_dataclass("Invented", [(name, annotation)]))


def test_a_filter_on_a_number_or_a_list_needs_no_sql_of_its_own(db, incidents, monkeypatch):
    monkeypatch.setitem(EVENT_FILTERS, "at_least", FieldFilter(Filter("", "at_least", ">="), FIELDS["records"]))
    monkeypatch.setitem(EVENT_FILTERS, "listed_by", FieldFilter(Filter("", "listed_by"), FIELDS["sources"]))

    def victims(**values):
        return [event.victim.split()[0] for event in search_events(db, EventFilter(**values), 50).results]

    assert victims(at_least=2) == ["Norvale"]
    assert victims(listed_by=("REGISTRY",)) == ["Norvale", "Brindle"]
    with pytest.raises(Refusal, match="choose from leakindex, registry"):
        victims(listed_by=("rumour",))


def test_a_changed_table_reaches_events_that_are_already_stored(workspace, db, monkeypatch):
    load(workspace, "index", [claim("Norvale Freight", cause="Phishing")])
    resolve(workspace)
    query = "select golden ->> 'cause' from entities where type = 'event'"
    assert value(db, query) is None
    monkeypatch.setitem(fields.EVENT_POLICIES, "cause", most_trusted)
    for module in (resolver, publishing):
        monkeypatch.setattr(module, "FIELDS_VERSION", "with a cause")
    assert not resolve(workspace).held_because
    assert value(db, query) == "Phishing"
