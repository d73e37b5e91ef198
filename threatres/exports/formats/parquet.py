"""Incidents as typed columns: an Arrow table for DataFrames, and a Parquet file."""

from collections.abc import Iterable, Iterator
from datetime import date
from io import BytesIO
from operator import attrgetter

import orjson
import pyarrow as pa
from pyarrow import parquet

from threatres.exports.content import EventWithRecords, ExportNotes
from threatres.exports.formats.tables import COLUMNS, EXPORTED_FIELDS, about
from threatres.incidents.model.declarations import EventField
from threatres.model.batches import batches

_ROW_GROUP_SIZE = 20_000
_ARROW_TYPES = {int: pa.int64(), bool: pa.bool_(), date: pa.date32()}


def _column(name: str, field: EventField) -> pa.Field:
    item = _ARROW_TYPES.get(field.value_type, pa.string())
    return pa.field(name, pa.list_(item) if field.is_list else item, metadata={"description": field.about})


SCHEMA = pa.schema(map(_column, COLUMNS, EXPORTED_FIELDS))
_values = attrgetter(*(field.name for field in EXPORTED_FIELDS))


def incident_batches(events: Iterable[EventWithRecords]) -> Iterator[pa.RecordBatch]:
    for rows in batches(map(_values, events), _ROW_GROUP_SIZE):
        yield pa.record_batch(list(map(list, zip(*rows, strict=True))), schema=SCHEMA)


def incident_parquet(events: Iterable[EventWithRecords], notes: ExportNotes) -> Iterator[bytes]:
    """The marking, credits and caveats are JSON in the file's metadata, under the key `threatres`."""
    sink = BytesIO()
    with parquet.ParquetWriter(sink, SCHEMA.with_metadata({"threatres": orjson.dumps(about(notes))})) as writer:
        for batch in incident_batches(events):
            writer.write_batch(batch)
    yield sink.getvalue()
