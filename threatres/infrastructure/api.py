"""Addresses, networks, ASNs and domains."""

from typing import Annotated

from fastapi import APIRouter, Query

from threatres.infrastructure.model.lookup import Lookup
from threatres.infrastructure.service.lookup import look_up
from threatres.store.clearance import reading_as
from threatres.web.context import CurrentUser, Db

router = APIRouter(tags=["infrastructure"])


@router.get("/lookup")
def lookup(
    db: Db,
    user: CurrentUser,
    value: Annotated[str, Query(description="An address, network, AS number or domain.", examples=["192.0.2.1"])],
) -> Lookup:
    """Network, ASN, holder and abuse contact, each with its source and strength; history and conflicts.

    It reads the store, and contacts nothing. `found` is false when no source states anything about the value.
    """
    with reading_as(db, user):
        return look_up(db, value)
