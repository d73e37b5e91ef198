"""Works with their authors and mentions, for the command line, the API and the pages alike."""

from threatres.collect.store.versions import storable
from threatres.library.model import AUTHORSHIP, MENTIONS, WORK, WRITTEN_BY
from threatres.model.access import User
from threatres.model.entities import DISPUTED
from threatres.model.errors import NotFound
from threatres.store.clearance import VISIBLE_ENTITY, reader
from threatres.store.database import Database, Row, rows, snapshot

_SHOWN = ("document_type", "isbn", "year", "publisher", "language", "pages", "words", "subjects")


def list_works(
    db: Database,
    user: User,
    text: str = "",
    linked_to: str | None = None,
    limit: int | None = None,
    offset: int = 0,
    work_id: str | None = None,
) -> tuple[list[Row], int]:
    """One page of works, and their total. `linked_to` keeps those that an entity wrote or is mentioned in."""
    query = f"""with page as (
            select id, title, tlp, records, sources, golden, count(*) over () as total
            from entities e
            where e.type = '{WORK}' and {VISIBLE_ENTITY} and (%(id)s::uuid is null or e.id = %(id)s)
                and (%(linked)s::uuid is null or e.id in (
                    select l.from_id from links l join entities e on e.id = l.to_id
                    where l.to_id = %(linked)s and l.type in ('{WRITTEN_BY}', '{MENTIONS}') and {VISIBLE_ENTITY}))
                and not exists (
                    select from unnest(%(words)s::text[]) word where strpos(lower(concat_ws(
                        ' ', e.title, e.golden ->> 'authors', e.golden ->> 'isbn', e.golden ->> 'file')), word) = 0)
            order by e.golden ? 'title' desc, lower(e.title), e.id limit %(limit)s offset %(offset)s
        )
        select page.*,
            (select json_agg(json_build_object(
                    'id', case when {VISIBLE_ENTITY} then e.id end,
                    'name', case when {VISIBLE_ENTITY} then e.title else l.evidence end,
                    'stated', l.evidence, 'reason', l.reason, 'confidence', l.confidence) order by l.evidence)
                from links l join entities e on e.id = l.to_id
                where l.from_id = page.id and l.type = '{WRITTEN_BY}') as credits,
            (select count(*) from links l join entities e on e.id = l.to_id
                where l.from_id = page.id and l.type = '{MENTIONS}' and {VISIBLE_ENTITY}) as mentions
        from page order by golden ? 'title' desc, lower(title), id"""
    wanted = {"id": work_id, "linked": linked_to, "words": storable(text).lower().split()}
    with snapshot(db):
        found = rows(db, query, reader(db, user) | wanted | {"limit": limit, "offset": offset})
    return list(map(_work, found)), found[0]["total"] if found else 0


def work_details(db: Database, work_id: str, user: User) -> Row:
    with snapshot(db):
        redirect = rows(db, "select redirect from retired_ids where id = %s and redirect is not null", [work_id])
        found, _ = list_works(db, user, work_id=redirect[0]["redirect"] if redirect else work_id)
        if not found:
            raise NotFound(f"no work has the id {work_id}; `threatres library list` lists them")
        parameters = reader(db, user) | {"id": found[0]["id"]}
        mentioned = f"""select e.id, e.type, e.title, l.confidence, l.evidence
            from links l join entities e on e.id = l.to_id
            where l.from_id = %(id)s and l.type = '{MENTIONS}' and {VISIBLE_ENTITY}
            order by e.type, l.confidence desc, e.title"""
        questions = f"""select l.id as item, l.evidence as name, l.reason from links l join entities e on e.id = l.to_id
            where l.from_id = %(id)s and l.type = '{DISPUTED}' and l.entity_type = '{AUTHORSHIP}' and {VISIBLE_ENTITY}
            order by l.evidence"""
        return found[0] | {
            "mentioned": rows(db, mentioned, parameters),
            "proposed_authors": rows(db, questions, parameters),
        }


def _work(found: Row) -> Row:
    golden = found["golden"]
    linked = {credit.pop("stated"): credit for credit in found["credits"] or ()}
    # An organisation is an author with no link, and a reviewer's answer is a link that no record states.
    unlinked = {"id": None, "reason": golden.get("authors_from", "catalogue"), "confidence": None}
    credits = [linked.pop(name, {**unlinked, "name": name}) for name in golden.get("authors", ())] + [*linked.values()]
    return {
        "id": found["id"],
        "title": found["title"],
        "authors": [credit["name"] for credit in credits],
        "credits": credits,
        **{name: golden.get(name, [] if name in ("isbn", "subjects") else None) for name in _SHOWN},
        "files": golden.get("file", []),
        **{name: found[name] for name in ("mentions", "records", "sources", "tlp")},
    }
