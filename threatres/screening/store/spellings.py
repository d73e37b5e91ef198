"""Reads the spellings of victims in the catalogues."""

from collections.abc import Collection, Iterable, Iterator

from threatres.incidents.model.corpus_state import StoredReport
from threatres.incidents.store.corrections import decided_names
from threatres.incidents.vendors.store.customers import customers_filed_for
from threatres.normalize.domains import registrable_domain
from threatres.normalize.listed_names import listed_keys
from threatres.normalize.names import Name, parse_name
from threatres.screening.rules.spellings import Spelling
from threatres.store.database import Database, Parameters, array, columns_of

# `offset 0` makes each of these one look-up in an index.
_WITH_KEYS = """select n.* from unnest(%(keys)s::text[]) wanted,
    lateral (select * from normalized where name_key collate "C" = wanted offset 0) n"""
_WITH_DOMAINS = """select n.* from unnest(%(domains)s::text[]) wanted,
    lateral (select * from normalized where domain = wanted offset 0) n"""
_OBSERVED = """select n.* from unnest(%(seqs)s::bigint[]) wanted,
    lateral (select * from normalized where seq = wanted offset 0) n"""


def all_spellings(db: Database) -> list[Spelling]:
    """Those of the records' own titles."""
    return _spellings(db, "normalized")


def spellings_of(db: Database, observations: Iterable[int], keys: Collection[str] = ()) -> list[Spelling]:
    """Those of these observations, and of the records that have one of `keys` as their name's key or their domain."""
    parameters = {
        "seqs": array(observations),
        # No name's key has a dot.
        "keys": [key for key in keys if "." not in key],
        "domains": [key for key in keys if "." in key],
    }
    rows = f"(select distinct on (seq) * from ({_OBSERVED} union all {_WITH_KEYS} union all {_WITH_DOMAINS}) n)"
    return _spellings(db, rows, parameters)


def spellings_with_keys(db: Database, keys: Iterable[str], without: Iterable[int]) -> list[Spelling]:
    """The spellings of records that have these name keys, leaving out these observations."""
    rows = f"({_WITH_KEYS} where n.seq <> all(%(without)s::bigint[]))"
    return _spellings(db, rows, {"keys": list(keys), "without": array(without)})


def spellings_of_reports(reports: Iterable[StoredReport]) -> set[Spelling]:
    """Without their observations. These need have no row in `normalized`."""
    names = {(stored.name, stored.record.name, stored.record.domain) for stored in reports}
    return {spelling_of(name, domain, "", listed_keys(title, name, domain)) for title, name, domain in names}


def added_spellings(db: Database) -> list[Spelling]:
    """The spellings that records have beside their own titles."""
    return [*_decided(db), *_filed_for(db)]


def _spellings(db: Database, rows: str, parameters: Parameters = None) -> list[Spelling]:
    db.execute("set local work_mem = '128MB'")
    query = f"""select {columns_of(Spelling)} from (
        select name_key as key, tokens, domain, alias_keys as aliases, remark_keys as remarks, party_keys as parties,
            listed_keys as listed, is_address, cut, descriptive, case when masked then name end as mask,
            octet_length(name) > length(name) and name ~ '[äöüøÄÖÜØ]' as has_umlaut,
            string_agg(seq::text, ' ') as observations, false as is_given
        from {rows} n group by 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12) spellings"""
    # There can be very many spellings, and `_make` is several times faster than a row factory.
    return list(map(Spelling._make, db.execute(query, parameters).fetchall()))


def _decided(db: Database) -> Iterator[Spelling]:
    """The names that people have given to records, as further spellings of those records."""
    return (_plain_spelling(name, observation)._replace(is_given=True) for _, observation, name in decided_names(db))


def _filed_for(db: Database) -> Iterator[Spelling]:
    """The customers that records in a vendor's name are about. Having a party makes each match only possible."""
    for customer, vendor, observation in customers_filed_for(db):
        yield _plain_spelling(parse_name(customer), observation)._replace(parties=(parse_name(vendor).key,))


def _plain_spelling(name: Name, observation: int) -> Spelling:
    """The name alone, whatever else its text holds."""
    plain = name._replace(aliases=(), remarks=(), parties=(), cut=False, descriptive=False, masked=False)
    return spelling_of(plain, registrable_domain(name.host), str(observation))


def spelling_of(name: Name, domain: str, observation: str, listed: Iterable[str] = ()) -> Spelling:
    """For a name that has no row in `normalized`."""
    return Spelling(
        key=name.key,
        tokens=" ".join(name.tokens),
        domain=domain or None,
        aliases=name.aliases,
        remarks=name.remarks,
        parties=name.parties,
        listed=tuple(listed),
        is_address=name.is_address,
        cut=name.cut,
        descriptive=name.descriptive,
        has_umlaut=False,
        mask=name.display if name.masked else None,
        observations=observation,
    )
