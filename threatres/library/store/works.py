"""Reads works with their authors and mentions, for the command line, the API and the pages."""

from collections.abc import Sequence
from typing import NamedTuple

from threatres.collect.store.versions import storable
from threatres.library.model.entity_types import AUTHORSHIP, MENTIONS, WORK, WRITTEN_BY
from threatres.library.model.works import MentionedEntity, ProposedAuthor, Work, WorkAuthor, WorkDetails, WorkPage
from threatres.library.store.search import entities_named
from threatres.model.entities import DISPUTED
from threatres.model.errors import NotFound
from threatres.model.markings import Tlp
from threatres.model.records import Fields
from threatres.resolution.store.records import current_id
from threatres.store.database import Database, array, fetch_all, snapshot


class _WorkRow(NamedTuple):
    id: str
    title: str
    tlp: Tlp
    records: int
    sources: list[str]
    golden: Fields
    mentions: int
    # How many works match, on all pages.
    total: int


class _AuthorLink(NamedTuple):
    work_id: str
    # The name as the work's own records spell it.
    stated_name: str
    # None for a person whom the reader may not see, who is then shown under the stated name.
    person_id: str | None
    name: str
    reason: str
    confidence: float


def list_works(
    db: Database,
    text: str = "",
    linked_to: str | None = None,
    limit: int | None = None,
    offset: int = 0,
    work_id: str | None = None,
) -> WorkPage:
    """One page of works, by title. `linked_to` keeps those that an entity wrote or is mentioned in.

    `text` is words of a work's title, authors, ISBN and file name, or any name of an entity that is linked to it.
    """
    query = f"""with page as (
            select id, title, tlp, records, sources, golden, count(*) over () as total
            from entities e
            where e.type = '{WORK}' and (%(id)s::uuid is null or e.id = %(id)s)
                and (%(linked)s::uuid is null or e.id in (
                    select from_id from links where to_id = %(linked)s and type in ('{WRITTEN_BY}', '{MENTIONS}')))
                and (e.id in (select from_id from links
                    where to_id = any(%(named)s::uuid[]) and type in ('{WRITTEN_BY}', '{MENTIONS}')) or not exists (
                    select from unnest(%(words)s::text[]) word where strpos(lower(concat_ws(
                        ' ', e.title, e.golden ->> 'authors', e.golden ->> 'isbn', e.golden ->> 'file')), word) = 0))
            order by e.golden ? 'title' desc, lower(e.title), e.id limit %(limit)s offset %(offset)s
        )
        select page.*,
            (select count(*) from links where from_id = page.id and type = '{MENTIONS}') as mentions
        from page order by golden ? 'title' desc, lower(title), id"""
    wanted = {"id": work_id, "linked": linked_to, "words": storable(text).lower().split()}
    with snapshot(db):
        named = array(entity.id for entity in entities_named(db, text))
        works = fetch_all(db, _WorkRow, query, wanted | {"named": named, "limit": limit, "offset": offset})
        links = _author_links(db, [work.id for work in works])
    return WorkPage(works[0].total if works else 0, [_work(work, links.get(work.id, ())) for work in works])


def work_details(db: Database, work_id: str) -> WorkDetails:
    """The work with this id, or the one that it was merged into."""
    mentioned = f"""select e.id, e.type, e.title, l.confidence, l.evidence
        from links l join entities e on e.id = l.to_id
        where l.from_id = %(id)s and l.type = '{MENTIONS}'
        order by e.type, l.confidence desc, e.title"""
    proposed = f"""select id as item, evidence as name, reason from links
        where from_id = %(id)s and type = '{DISPUTED}' and entity_type = '{AUTHORSHIP}' order by evidence"""
    with snapshot(db):
        works = list_works(db, work_id=current_id(db, work_id)).works
        if not works:
            raise NotFound(f"no work has the id {work_id}")
        parameters = {"id": works[0].id}
        return WorkDetails(
            **vars(works[0]),
            mentioned=fetch_all(db, MentionedEntity, mentioned, parameters),
            proposed_authors=fetch_all(db, ProposedAuthor, proposed, parameters),
        )


def _author_links(db: Database, work_ids: Sequence[str]) -> dict[str, list[_AuthorLink]]:
    query = f"""select l.from_id as work_id, l.evidence as stated_name, l.reason, l.confidence,
            e.id as person_id, coalesce(e.title, l.evidence) as name
        from record_links l left join entities e on e.id = l.to_id
        where l.from_id = any(%(ids)s::uuid[]) and l.type = '{WRITTEN_BY}' order by l.evidence"""
    by_work: dict[str, list[_AuthorLink]] = {}
    for link in fetch_all(db, _AuthorLink, query, {"ids": array(work_ids)}):
        by_work.setdefault(link.work_id, []).append(link)
    return by_work


def _work(work: _WorkRow, links: Sequence[_AuthorLink]) -> Work:
    golden = work.golden
    linked = {link.stated_name: WorkAuthor(link.person_id, link.name, link.reason, link.confidence) for link in links}
    # An organisation is a stated author with no link.
    reason = golden.get("authors_from", "catalogue")
    credits = [linked.pop(name, WorkAuthor(None, name, reason, None)) for name in golden.get("authors", ())]
    # The remaining links are to authors whom a reviewer confirmed, and whom no record states.
    credits += linked.values()
    return Work(
        id=work.id,
        title=work.title,
        authors=[credit.name for credit in credits],
        credits=credits,
        document_type=golden.get("document_type"),
        isbn=golden.get("isbn", []),
        year=golden.get("year"),
        publisher=golden.get("publisher"),
        language=golden.get("language"),
        pages=golden.get("pages"),
        words=golden.get("words"),
        subjects=golden.get("subjects", []),
        files=golden.get("file", []),
        mentions=work.mentions,
        records=work.records,
        sources=work.sources,
        tlp=work.tlp,
    )
