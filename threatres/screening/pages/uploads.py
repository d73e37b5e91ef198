"""A supplier sheet as a form sends it, the same for the pages and the API."""

from typing import Annotated, NamedTuple

from fastapi import Depends, File, Form, UploadFile

from threatres.screening.sheets import ChosenColumns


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
