from typing import Annotated

from pydantic import StringConstraints

from threatres.settings import SettingsTable


class LibrarySettings(SettingsTable):
    """The ids to fetch from Open Library and Wikidata. Nothing from a user's documents is sent to them."""

    table_name = "library"

    openlibrary: tuple[Annotated[str, StringConstraints(pattern=r"^OL[0-9]+[AWM]$")], ...] = ()
    wikidata: tuple[Annotated[str, StringConstraints(pattern=r"^Q[0-9]+$")], ...] = ()
