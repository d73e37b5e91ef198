"""The victims in each supplier's family, from reference lists, records and decisions."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache, partial
from itertools import chain

from threatres.collect.boundary import why_forbidden
from threatres.collect.store import fetches
from threatres.incidents.families.model import Relative, Seed
from threatres.incidents.families.rules.recognition import identity_of_supplier, looser_identity
from threatres.incidents.families.store.families import search_families
from threatres.normalize.leak_addresses import without_leak_addresses
from threatres.screening.model import Supplier
from threatres.screening.rules.likeness import leading_brands
from threatres.screening.rules.lookups import Lookups
from threatres.screening.rules.readings import Certainty, owners, readings
from threatres.screening.rules.ties import MatchedSupplier, Relation, Tie
from threatres.store.database import Database


def family_ties(db: Database, matched: Sequence[MatchedSupplier], lookups: Mapping[Supplier, Lookups]) -> Iterator[Tie]:
    """A supplier's family is that of its own names and domains, and that of each victim that it is a hit for.

    If that gives nothing, it is the family of what the supplier may be.
    """
    starts: dict[MatchedSupplier, list[Seed]] = {}
    looser: dict[MatchedSupplier, Seed] = {}
    for match in matched:
        supplier, found = match.supplier, readings(match.supplier)
        sure = [reading.name for reading in found if reading.certainty is Certainty.SURE]
        identity = identity_of_supplier(sure, supplier.domains, (*supplier.parents, *owners(supplier)))
        starts[match] = [identity, *sorted(match.hit_victims)]
        likely = (reading.name for reading in found if reading.certainty is Certainty.LIKELY)
        brands = (start for name in sure if not name.is_address for start in leading_brands(name.tokens))
        if not match.hit_victims and (guess := looser_identity(sure, likely, brands)).name_keys:
            looser[match] = guess
    families = search_families(db, {*chain.from_iterable(starts.values()), *looser.values()})
    is_leak_site = partial(why_forbidden, leak_hosts=fetches.leak_hosts(db))
    scrubbed = cache(partial(without_leak_addresses, is_leak_site=is_leak_site))
    for match, own in starts.items():
        relatives = [relative for start in own for relative in families[start].relatives]
        lookups[match.supplier].keys.update(*(families[start].looked_up for start in own))
        if not relatives and match in looser:
            relatives = list(map(_as_a_guess, families[looser[match]].relatives))
            lookups[match.supplier].keys.update(families[looser[match]].looked_up)
        for relative in sorted(relatives, key=lambda relative: len(relative.path)):
            if victim := relative.victim:
                # One resolved record brings in all the others, but a record that is waiting stands alone.
                resolved = [record for record in victim.records if record not in victim.waiting]
                for target in (*resolved[:1], *victim.waiting):
                    yield Tie(match.supplier, Relation.FAMILY, scrubbed(relative.label), target, relative.tlp)


def _as_a_guess(relative: Relative) -> Relative:
    condition = f"if it is {relative.path[0].tie.left.name}," if relative.path else "perhaps"
    return relative._replace(label=f"{condition} {relative.label}")
