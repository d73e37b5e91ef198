"""A supplier sheet as a form sends it, the same for the pages and the API."""

import secrets
from collections import deque
from typing import Annotated, Generic, NamedTuple, TypeVar

from fastapi import Depends, File, Form, UploadFile

from threatres.model.access import User
from threatres.screening.sheets import ChosenColumns

Kept = TypeVar("Kept")
_MOST_KEPT = 16


class SupplierUpload(NamedTuple):
    data: bytes
    columns: ChosenColumns


def _upload(
    file: Annotated[UploadFile, File(description="CSV, XLSX or a plain list.")],
    name_column: Annotated[str, Form(description="A heading or a number from 1. Found if not given.")] = "",
    domain_column: Annotated[str, Form(description="Likewise, for domains, websites or e-mail addresses.")] = "",
) -> SupplierUpload:
    columns = ChosenColumns(
        names=[name_column] if name_column else [], domains=[domain_column] if domain_column else []
    )
    return SupplierUpload(file.file.read(), columns)


Upload = Annotated[SupplierUpload, Depends(_upload)]


class KeptForUser(Generic[Kept]):
    """Keeps the last few uploads from one page to the next, in memory only, each for the user who sent it."""

    def __init__(self) -> None:
        self._recent: deque[tuple[str, User, Kept]] = deque(maxlen=_MOST_KEPT)

    def keep(self, kept: Kept, user: User) -> str:
        """Returns the key to get it by."""
        key = secrets.token_urlsafe(12)
        self._recent.append((key, user, kept))
        return key

    def get(self, key: str, user: User) -> Kept | None:
        return next((kept for its_key, owner, kept in list(self._recent) if (its_key, owner) == (key, user)), None)
