"""Reads the spellings of victims in the catalogues."""

from collections.abc import Iterable, Iterator

from threatres.incidents.vendors.store.customers import customers_filed_for
from threatres.model.decisions import Verdict
from threatres.model.groups import INCIDENTS
from threatres.normalize.domains import registrable_domain
from threatres.normalize.names import Name, parse_name
from threatres.resolution.store.decisions import decisions_in_force
from threatres.screening.rules.probes import Probes
from threatres.screening.rules.spellings import Spelling
from threatres.store.database import Database, Parameters, array, columns_of

_TRIGRAM_LENGTH = 3
# `offset 0` makes each pattern one look-up in an index. The condition on other keys is that of their index.
_PROBED = """(
    select n.* from unnest(%(keys)s::text[]) pattern,
        lateral (select * from normalized where name_key like pattern offset 0) n
    union select n.* from unnest(%(keys)s::text[]) pattern, lateral (
        select * from normalized
        where other_keys(domain, alias_keys, remark_keys, party_keys)
                like replace('%% ' || pattern || ' %%', '%% %%', '%%')
            and (name_key <> split_part(domain, '.', 1) or coalesce(alias_keys, remark_keys, party_keys) is not null)
        offset 0) n
    union select n.* from unnest(%(words)s::text[]) word, lateral (
        select * from normalized
        where name_key like '%%' || word || '%%' and ' ' || tokens || ' ' like '%% ' || word || ' %%' offset 0) n
    union select n.* from unnest(%(short_words)s::text[]) word, lateral (
        select * from normalized where name_key like word || '%%' and tokens like word || ' %%' offset 0) n
    union select * from normalized where domain = any(%(domains)s::text[])
    union select * from normalized where masked and length(name) = any(%(lengths)s::integer[]))"""


def spellings(db: Database, probes: Probes | None = None) -> list[Spelling]:
    """Every spelling, or at least those that the probes ask for."""
    if not probes:
        return _spellings(db, "normalized") + added_spellings(db)
    short_words = {word for word in probes.words if len(word) < _TRIGRAM_LENGTH}
    parameters = {
        "words": list(probes.words - short_words),
        "short_words": list(short_words),
        "keys": list(probes.keys),
        "domains": list(probes.domains),
        "lengths": list(probes.mask_lengths),
    }
    return _spellings(db, _PROBED, parameters) + added_spellings(db)


def spellings_with_keys(db: Database, keys: Iterable[str], without: Iterable[int]) -> list[Spelling]:
    """The spellings of records that have these name keys, leaving out these observations."""
    rows = """(select n.* from unnest(%s::text[]) wanted,
            lateral (select * from normalized where name_key collate "C" = wanted offset 0) n
        where n.seq <> all(%s::bigint[]))"""
    return _spellings(db, rows, [list(keys), array(without)])


def added_spellings(db: Database) -> list[Spelling]:
    """The spellings that records have beside their own titles."""
    return [*_decided_aliases(db), *_filed_for(db)]


def _spellings(db: Database, rows: str, parameters: Parameters = None) -> list[Spelling]:
    db.execute("set local work_mem = '128MB'")
    query = f"""select {columns_of(Spelling)} from (
        select name_key as key, tokens, domain, alias_keys as aliases, remark_keys as remarks, party_keys as parties,
            is_address, cut, descriptive, case when masked then name end as mask,
            octet_length(name) > length(name) and name ~ '[äöüøÄÖÜØ]' as has_umlaut,
            string_agg(seq::text, ' ') as observations
        from {rows} n group by 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11) spellings"""
    # There can be very many spellings, and `_make` is several times faster than a row factory.
    return list(map(Spelling._make, db.execute(query, parameters).fetchall()))


def _decided_aliases(db: Database) -> Iterator[Spelling]:
    """The aliases that people have pinned to records, as further spellings of those records."""
    aliases = [decision for decision in decisions_in_force(db, INCIDENTS) if decision.verdict is Verdict.ALIAS]
    if not aliases:
        return
    query = "select record_id, seq::text from normalized where record_id = any(%s::uuid[])"
    observation_of: dict[str, str] = dict(db.execute(query, [array(alias.left for alias in aliases)]).fetchall())
    for alias in aliases:
        if alias.value and alias.left in observation_of and (name := parse_name(alias.value)).key:
            yield plain_spelling(name, observation_of[alias.left])


def _filed_for(db: Database) -> Iterator[Spelling]:
    """The customers that records in a vendor's name are about. Having a party makes each match only possible."""
    for customer, vendor, observation in customers_filed_for(db):
        yield plain_spelling(parse_name(customer), str(observation))._replace(parties=(parse_name(vendor).key,))


def plain_spelling(name: Name, observation: str) -> Spelling:
    return Spelling(
        key=name.key,
        tokens=" ".join(name.tokens),
        domain=registrable_domain(name.host) or None,
        aliases=(),
        remarks=(),
        parties=(),
        is_address=name.is_address,
        cut=False,
        descriptive=False,
        has_umlaut=False,
        mask=None,
        observations=observation,
    )
