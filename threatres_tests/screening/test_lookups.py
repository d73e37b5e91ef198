"""A change that reaches none of a supplier's look-ups leaves every one of its searches with the same answer."""

from random import Random

import pytest

from threatres.normalize.names import parse_name
from threatres.screening.model import read_supplier
from threatres.screening.rules import index
from threatres.screening.rules.index import SpellingIndex
from threatres.screening.rules.lookups import Lookups, StoreChange
from threatres.screening.rules.matching import match_suppliers
from threatres.screening.rules.spellings import FiledSpellings
from threatres.screening.store.spellings import spelling_of
from threatres_tests.incidents.incremental.histories import BRANDS, TRADES, invent_title


class RecordingIndex(SpellingIndex):
    """Keeps the word counts that it gives, since few changes of a count change a match."""

    def names_with(self, word):
        self.lookups.__dict__.setdefault("counts", {})[word] = names = super().names_with(word)
        return names


def invent_name(random):
    brand, other = random.sample(BRANDS, 2)
    title = invent_title(random, brand, trade := random.choice(TRADES), other)
    respaced, cut = title.replace(brand, f"{brand[:-4]} {brand[-4:]}"), f"{brand} {trade}"[:13] + "..."
    for_another, town = f"Wexbury on behalf of {other} {brand} {trade} Plan", f"City of {brand}"
    addresses = f"{brand}{trade[:3]}.com".lower(), f"{brand}pa.gov".lower()
    return random.choice((*[title] * 8, respaced, cut, for_another, town, *addresses))


def invent_spelling(random, number):
    domain = random.choice(("", "", "", f"{random.choice(BRANDS).lower()}.com"))
    return spelling_of(parse_name(invent_name(random)), domain, str(number))


def match(suppliers, stored):
    lookups = {supplier: Lookups() for supplier in suppliers}
    found = match_suppliers(lookups, RecordingIndex(FiledSpellings(stored)))
    answers = {one: (set(found.get(one, ())), getattr(lookups[one], "counts", {})) for one in suppliers}
    return answers, [lookups[supplier].stored() for supplier in suppliers]


@pytest.mark.parametrize("seed", range(3))
def test_a_spelling_that_comes_or_goes_reaches_every_supplier_whose_answers_change(monkeypatch, seed):
    monkeypatch.setattr(index, "MOST_NAMES_COUNTED", 4)
    random, spared = Random(seed), 0
    suppliers = list(dict.fromkeys(read_supplier([invent_name(random)]) for _ in range(60)))
    stored = [invent_spelling(random, number) for number in range(15 + 30 * seed)]
    before, lookups = match(suppliers, stored)
    for number in range(100, 160):
        is_removed = random.random() < 0.5
        changed = stored.pop(random.randrange(len(stored))) if is_removed else invent_spelling(random, number)
        (change := StoreChange()).add_spellings(FiledSpellings([changed]), FiledSpellings(stored), is_removed)
        stored += [] if is_removed else [changed]
        unreached = [one for one, is_reached in zip(suppliers, change.reaches(lookups), strict=True) if not is_reached]
        after, lookups = match(suppliers, stored)
        assert [after[supplier] for supplier in unreached] == [before[supplier] for supplier in unreached], changed
        before, spared = after, spared + len(unreached)
    assert spared > 60 * len(suppliers) / 2
