"""Random histories of a store: records that arrive, change and go, and people's decisions about them."""

from contextlib import suppress
from datetime import date, timedelta
from random import Random

from threatres.model.decisions import Decider
from threatres.model.errors import Refusal
from threatres.model.markings import Tlp
from threatres.review.service import decide
from threatres.review.service.correct import correct
from threatres.store.database import array, column
from threatres_tests.builders import load

SOURCES = {
    **{name: {"kind": "claim"} for name in ("index_a", "index_b")},
    **{name: {"kind": "notice"} for name in ("state_a", "state_b")},
    "news": {"kind": "press"},
    "dumps": {"kind": "directory"},
    "private": {"kind": "notice", "tlp": Tlp.AMBER},
}
BRANDS = [start + end for start in ("Nor", "Tarn", "Brisk", "Oak", "Quill", "Hart") for end in ("vale", "wick", "mere")]
TRADES = ("Freight", "Dental", "Hospital", "Tech", "Technology", "Kilnworks", "Mutual Insurance Company")
_GROUPS = ("nightjar", "Night Jar", "NightJar", "coldfinch", "ColdFinch", "saltwasp")
_ANALYST = Decider("analyst", "a test")


def _title(random, brand, trade, other):
    name, label = f"{brand} {trade}", f"{brand}{trade}".lower().replace(" ", "")
    return random.choice((
        *(name, name, name, f"{name}, Inc.", f"{name} Group", brand, f"{trade} {brand}", f"US {name}"),
        *(name[:-3] + name[-2] + name[-3] + name[-1], name[0] + name[2:], name[:-4], f"{label[:9]}..."),
        *(f"Coastal {name}", f"{name} Services", f"{brand} Memorial {trade}", f"{name} Canada", f"{name} Lines"),
        *(f"{label}.com", f"{label}.de", f"{brand.lower()}.com", f"{brand[0]}{trade[0]}L", brand[:3].upper()),
        *(f"{other} LLC d/b/a {name}", f"{other} ({name})", f"{other} on behalf of {name}", f"{name} (NFL)"),
        *(f"Hot news straight from {name} today", f"{name}, {other} data leak", "Unknown"),
        " ".join(word[0] + "*" * (len(word) - 1) for word in name.split()),
    ))  # fmt: skip


def invent_row(random, source):
    """Few names, days and counts, so that records meet through every kind of key."""
    brand, other = random.sample(BRANDS, 2)
    own = Random(f"{brand} {random.randrange(2)}")
    trade, breached = own.choice(TRADES), date(2024, 3, 4) + timedelta(own.randrange(5) * 40)
    kind = SOURCES[source]["kind"]
    reported = breached + timedelta(random.choice((3, 3, 3, 4, 30, 200)))
    row = {"name": _title(random, brand, trade, other), "reported": str(reported)}
    if kind == "claim":
        row |= {"actor": own.choice(_GROUPS), "reported": f"{reported}T10:1{own.randrange(2)}:00"}
    elif random.random() < 0.7:
        row["occurred"] = str(breached)
    optional = {
        "domain": random.choice((f"{brand.lower()}.com", f"{brand.lower()}.hostwell.net", "tarnwickdental.com")),
        "affected": own.randrange(10_001, 99_999),
        "country": random.choice(("US", "US", "CA")),
        "region": random.choice(("TX", "OH")),
        "actor": random.choice(_GROUPS),
        "vendor": other,
    }
    return {name: value for name, value in optional.items() if random.random() < 0.2} | row


class History:
    def __init__(self, workspace, db, seed):
        self._workspace, self._db, self._random = workspace, db, Random(seed)
        self._keys = {source: [] for source in SOURCES}
        self._withdrawn, self._actions = [], []

    def start(self, records_per_source):
        for source in SOURCES:
            self._load(source, [self._new_key(source) for _ in range(records_per_source)])

    def step(self):
        changes = (self._arrive, self._arrive, self._revise, self._withdraw, self._return, self._decide, self._decide)
        for change in self._random.choices(changes, k=self._random.randint(1, 2)):
            change()

    def _new_key(self, source):
        self._keys[source].append(f"row {len(self._keys[source])}")
        return self._keys[source][-1]

    def _load(self, source, keys):
        rows = [invent_row(self._random, source) | {"key": key} for key in keys]
        load(self._workspace, source, rows, **SOURCES[source])

    def _arrive(self):
        source = self._random.choice(list(SOURCES))
        self._load(source, [self._new_key(source) for _ in range(self._random.choice((1, 1, 4)))])

    def _revise(self):
        source = self._random.choice(list(SOURCES))
        self._load(source, [self._random.choice(self._keys[source])])

    def _withdraw(self):
        self._withdrawn += (gone := self._pick("select seq from current_observations", 2))
        set_withdrawn(self._db, gone, True)

    def _return(self):
        """As when a mended parser finds the records again. A revised record keeps its newer version."""
        query = """select seq from observations o where seq = any(%s::bigint[])
            and not exists (select from observations later where later.record_id = o.record_id and later.seq > o.seq)"""
        set_withdrawn(self._db, column(self._db, query, [array(self._withdrawn)]), False)

    def _decide(self):
        db, random = self._db, self._random
        entity_type = random.choice(("victim", "event"))
        left, right = self._pick(f"select id from entities where type = '{entity_type}'", 2)
        (large,) = self._pick(f"select id from entities where type = '{entity_type}' and records between 2 and 8", 1)
        value = random.choice((("country", "DE"), ("actor", random.choice(_GROUPS)), ("name", "Wren")))
        choices = [
            lambda: decide.merge(db, [left, right], _ANALYST),
            lambda: decide.unmerge(db, [large], _ANALYST),
            lambda: decide.unmerge(db, [left, right], _ANALYST),
            lambda: decide.alias(db, left, random.choice(BRANDS) + random.choice(("", ".com")), _ANALYST),
            lambda: decide.junk(db, left, _ANALYST),
            lambda: correct(db, left, [value], _ANALYST),
            *[lambda: decide.undo(db, random.choice(self._actions).id, _ANALYST)] * (2 if self._actions else 0),
        ]
        with suppress(Refusal):
            self._actions.append(random.choice(choices)())

    def _pick(self, query, count):
        return self._random.sample(column(self._db, f"{query} order by 1"), count)


def set_withdrawn(db, seqs, are_withdrawn):
    chosen = "seq = any(%s::bigint[])"
    mark = f"insert into superseded select seq, source from observations where {chosen} on conflict do nothing"
    db.execute(mark if are_withdrawn else f"delete from superseded where {chosen}", [array(seqs)])
