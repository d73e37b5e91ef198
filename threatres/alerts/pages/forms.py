"""The fields that the forms of several watchlist pages have."""

from typing import Annotated

from fastapi import Form, Query

# Every watchlist page counts as this entry of the navigation.
SECTION = "/watchlists"

Text = Annotated[str, Form(max_length=1000)]
Texts = Annotated[list[str] | None, Form()]
Number = Annotated[int, Form()]
# The page that the form was on, with its filters.
Back = Annotated[str, Form(max_length=8000)]
Page = Annotated[int, Query(ge=1)]
