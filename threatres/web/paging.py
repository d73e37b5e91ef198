"""The query parameters of every paged list in the API."""

from typing import Annotated

from fastapi import Query

Limit = Annotated[int, Query(ge=1, le=1000, description="Rows on a page.")]
Cursor = Annotated[str | None, Query(description="`next_cursor` from the page before.")]
