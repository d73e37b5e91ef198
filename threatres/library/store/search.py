"""Finds the people of the library, and the entities that its works mention, by any of their names."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from threatres.library.model.entity_types import CONCEPT, MENTIONS, PERSON, PLACE, WRITTEN_BY
from threatres.store.database import Database, array, fetch_all, value
from threatres.threats.model.entity_types import INTRUSION_SET, THREAT_ACTOR
from threatres.threats.store.threats import search_key

_LINKED = f"""(select count(distinct from_id) from links
    where to_id = e.id and type in ('{WRITTEN_BY}', '{MENTIONS}'))"""
_NAMED = f"""select id, type, title, {_LINKED} as works from entities e
    where (type = '{PERSON}' or id in (select to_id from links where type = '{MENTIONS}'))
        and (id in (select entity_id from threat_names where key = %(key)s) or exists (
            select from jsonb_array_elements_text(
                to_jsonb(array[title]) || coalesce(golden -> 'name', '[]') || coalesce(golden -> 'aliases', '[]')) name
            where name ~* all(%(words)s)))
    order by works desc, title, id"""
_MENTIONED = f"""select l.from_id, array_agg(e.title
        order by e.type <> all(%(actors)s), e.type = any(%(general)s), l.confidence desc, e.title)
    from links l join entities e on e.id = l.to_id
    where l.from_id = any(%(ids)s::uuid[]) and l.type = '{MENTIONS}' group by 1"""


class NamedEntity(NamedTuple):
    id: str
    type: str
    title: str
    # How many works it wrote or is mentioned in.
    works: int


def entities_named(db: Database, text: str) -> list[NamedEntity]:
    """Those with a name or alias that has every word of the text, in any order. The one with most works is first."""
    if not (words := re.findall(r"[^\W_]+", text)):
        return []
    return fetch_all(db, NamedEntity, _NAMED, {"key": search_key(text), "words": [rf"\m{word}\M" for word in words]})


def mentioned_titles(db: Database, work_ids: Sequence[str]) -> dict[str, list[str]]:
    """By work, the titles of what it mentions. Actors come first, and people, places and concepts last."""
    types = {"actors": [THREAT_ACTOR, INTRUSION_SET], "general": [PERSON, PLACE, CONCEPT]}
    return dict(db.execute(_MENTIONED, {"ids": array(work_ids), **types}).fetchall())


def entity_title(db: Database, entity_id: str) -> str | None:
    title: str | None = value(db, "select title from entities where id = %s", [entity_id])
    return title
