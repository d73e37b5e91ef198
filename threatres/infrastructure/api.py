"""Addresses, networks, ASNs and domains."""

from typing import Annotated

from fastapi import APIRouter, Query

from threatres.infrastructure.model.lookup import Lookup
from threatres.infrastructure.service.lookup import look_up
from threatres.web.context import Db

router = APIRouter(tags=["infrastructure"])


@router.get("/lookup")
def lookup(
    db: Db,
    value: Annotated[str, Query(description="An address, network, AS number or domain.", examples=["192.0.2.1"])],
) -> Lookup:
    """Network, ASN, holder and abuse contact, each with its source and strength; history and conflicts.

    `warnings` gives the evidence that it is hostile. `known_benign` is empty whenever there is any.

    It reads the store, and contacts nothing. `found` is false when no source states anything about the value.
    """
    return look_up(db, value)
