"""The SQL functions through which the readers' views know who is reading.

They are declared immutable so that PostgreSQL evaluates them once, while it plans a query. It then drops every
condition that can hide nothing, and estimates the others from real values. A plan is therefore right only for the
reader and the moment that it was made for, so `clearance.read_as` turns prepared statements off. PL/pgSQL keeps its
plans too, so no function, not even one of these, may call them.
"""

from threatres.model.groups import INCIDENTS
from threatres.store.database import READER_SCHEMA

_CLEARANCE = "current_setting('threatres.clearance')::threatres.tlp"
_HIDDEN_SOURCES = f"select name from threatres.sources where tlp > {_CLEARANCE}"
_HIDDEN_MARKINGS = f"(enum_range({_CLEARANCE}, null))[2:]::text[]"
# Scalar subqueries with a limit, so that each is one probe of an index.
_MARKINGS_IN_USE = f"""select marking from unnest({_HIDDEN_MARKINGS}) marking
    where (select true from threatres.observations where fields ->> 'tlp' = marking limit 1)"""
# With a limit in place of `min`, the planner would read the whole table for a source that has no records.
_SOURCES_IN_USE = f"{_HIDDEN_SOURCES} and (select min(type) from threatres.observations where source = name) > ''"
_MARKED_SOURCES = f"""select distinct name from ({_MARKINGS_IN_USE} offset 0) markings, threatres.sources
    where (select true from threatres.observations where fields ->> 'tlp' = marking and source = name limit 1)"""
_MARKED_CATALOGUES = f"{_MARKED_SOURCES} and asset_group = '{INCIDENTS}' and tlp <= {_CLEARANCE}"


def _function(name: str, returns: str, expression: str) -> str:
    return f"""create function {READER_SCHEMA}.{name}() returns {returns} language plpgsql immutable parallel safe
        as $$ begin return {expression}; end $$"""


FUNCTIONS = (
    _function("reader_clearance", "threatres.tlp", _CLEARANCE),
    # Null for a reader who is in every group.
    _function("reader_groups", "text[]", "nullif(current_setting('threatres.groups'), '')"),
    # The id of the edition that the connection reads. Null for today's answers.
    _function("reader_edition", "integer", "nullif(current_setting('threatres.edition', true), '')"),
    _function("hidden_sources", "text[]", f"array({_HIDDEN_SOURCES})"),
    _function("hidden_markings", "text[]", _HIDDEN_MARKINGS),
    # The sources that have a record with a hidden marking of its own, and whether there is any such record.
    _function("partly_hidden_sources", "text[]", f"array({_MARKED_SOURCES})"),
    _function("some_marking_is_hidden", "boolean", f"exists ({_MARKINGS_IN_USE})"),
    # The catalogues that the reader may see, but for some of their records.
    _function("partly_hidden_catalogues", "text[]", f"array({_MARKED_CATALOGUES})"),
    _function("some_record_is_hidden", "boolean", f"exists ({_SOURCES_IN_USE}) or exists ({_MARKINGS_IN_USE})"),
)
