"""A file that is sent as it is made."""

from collections.abc import Generator, Iterator, Sequence
from typing import Any
from urllib.parse import quote

from fastapi.responses import StreamingResponse
from starlette.types import Receive, Scope, Send

from threatres.tables.writer import MEDIA_TYPES, Rows, SheetFormat, WrittenBack, sheet_chunks

# For a route's `responses`.
ANY_FILE: dict[int | str, dict[str, Any]] = {200: {"description": "A file.", "content": {"*/*": {}}}}


class Download(StreamingResponse):
    def __init__(self, filename: str, media_type: str, chunks: Iterator[bytes]) -> None:
        disposition = f'attachment; filename="{quote(filename, safe="")}"'
        super().__init__(chunks, headers={"content-disposition": disposition}, media_type=media_type)
        self._chunks = chunks

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await super().__call__(scope, receive, send)
        finally:
            # A download that is abandoned must not keep its database connection.
            if isinstance(self._chunks, Generator):
                self._chunks.close()


def sheet(
    stem: str,
    form: SheetFormat,
    header: Sequence[str],
    rows: Rows,
    notes: Sequence[str],
    original: WrittenBack | None = None,
) -> Download:
    return Download(f"{stem}.{form}", MEDIA_TYPES[form], sheet_chunks(form, header, rows, notes, original))
