"""What a reader may see."""

from threatres.model.access import User
from threatres.model.groups import ACTORS, LIBRARY
from threatres.model.markings import Tlp
from threatres.store.database import Database, Row, column, value

# Conditions on `entities e` and `observations o`, which take the parameters that `reader` gives.
# The library's marking is that of what has none. A document that has one goes by its own.
VISIBLE_ENTITY = f"""(e.tlp <= %(clearance)s::tlp and not array_remove(e.sources, '{LIBRARY}') && %(hidden)s::text[]
    and (e.owning_group is null or %(groups)s::text[] is null or e.owning_group = any(%(groups)s::text[])))"""
VISIBLE_OBSERVATION = f"""((o.source <> all(%(hidden)s::text[]) or o.source = '{LIBRARY}' and o.fields ? 'tlp')
    and coalesce(o.fields ->> 'tlp', 'clear') = any(%(cleared)s::text[]))"""


def hidden_sources(db: Database, clearance: Tlp) -> list[str]:
    """Anything that holds a record of one of these is hidden, from the moment the source is marked."""
    return column(db, "select name from sources where tlp > %s::tlp order by name", [clearance.value])


def reader(db: Database, user: User) -> Row:
    return {
        "clearance": user.clearance.value,
        "cleared": [marking.value for marking in Tlp if user.cleared_for(marking)],
        "hidden": hidden_sources(db, user.clearance),
        "groups": None if user.groups is None else list(user.groups),
    }


def partly_hidden_sources(db: Database, user: User) -> list[str]:
    """Those with a record marked above the clearance. Their counts, file names and quarantine would tell of it."""
    above = [marking.value for marking in Tlp if not user.cleared_for(marking)]
    query = """select name from sources s where asset_group = any(%s) and (
        select true from observations o where o.source = s.name and o.fields ->> 'tlp' = any(%s) limit 1)"""
    return column(db, query, [[LIBRARY, ACTORS], above]) if above else []


def sees_whole_group(db: Database, user: User, group: str) -> bool:
    """Whether no record or entity of this group of sources is hidden from the user."""
    query = f"""select not exists (select from observations o join sources s on s.name = o.source
            where s.asset_group = %(group)s and not {VISIBLE_OBSERVATION})
        and not exists (select from entities e join entity_types t using (type)
            where t.scope = %(group)s and not {VISIBLE_ENTITY})"""
    return bool(value(db, query, reader(db, user) | {"group": group}))
