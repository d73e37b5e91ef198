"""Invented organisations, and the incidents that happen to them."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import count
from random import Random
from typing import NamedTuple

_STARTS = (
    "Al Bar Bel Bran Cal Cor Dal Dor El Fal Fen Gal Hal Hol Is Jor Kel Lan "
    "Lor Mar Mor Nor Os Pel Quin Ran Sel Tal Thor Ul Val Ver Wen Wil Yar Zel"
)
_MIDDLES = "a be ca da e fi ga i ka li lo ma mi na o pe ra ri sa te u va vi zo"
_ENDS = (
    "brook dale dex don field ford gate ham holt land ley mark mere mont nix ra rick ston tis ton vik well wick wood"
)
_TRADES = {
    "Manufacturing": ("Steel", "Plastics", "Tooling", "Engineering", "Packaging", "Textiles", "Ceramics"),
    "Transport": ("Freight", "Logistics", "Shipping", "Couriers", "Aviation"),
    "Healthcare": ("Medical Center", "Dental", "Orthopedics", "Health Partners", "Pharmacy", "Hospice"),
    "Finance": ("Credit Union", "Insurance", "Capital", "Savings Bank", "Advisors"),
    "Education": ("College", "School District", "Academy"),
    "Technology": ("Software", "Networks", "Analytics", "Hosting", "Robotics"),
    "Construction": ("Roofing", "Builders", "Concrete", "Architects"),
    "Retail": ("Foods", "Outfitters", "Furniture", "Motors"),
    "Legal": ("Law Offices", "& Partners"),
}
_GROUPS = (
    *("nightjar", "coldfinch", "rustmoth", "pale heron", "inkadder", "greyshrike", "saltwasp", "dunowl"),
    *("ashgecko", "tin magpie", "mudlark", "emberpike", "slatecrow", "fogweasel"),
)


class InventedCountry(NamedTuple):
    alpha_2: str
    alpha_3: str
    suffix: str
    legal_forms: tuple[str, ...]


UNITED_STATES = InventedCountry("US", "USA", "com", ("Inc.", "LLC", "Corporation"))
_COUNTRIES = {
    UNITED_STATES: 12,
    InventedCountry("GB", "GBR", "co.uk", ("Ltd", "Limited", "plc")): 2,
    InventedCountry("DE", "DEU", "de", ("GmbH",)): 2,
    InventedCountry("CA", "CAN", "ca", ("Inc.", "Ltd.")): 1,
    InventedCountry("FR", "FRA", "fr", ("SARL",)): 1,
    InventedCountry("IT", "ITA", "it", ("S.r.l.",)): 1,
    InventedCountry("AU", "AUS", "com.au", ("Pty Ltd",)): 1,
}


class InventedOrganisation(NamedTuple):
    name: str
    legal_form: str
    domain: str
    country: InventedCountry
    state: str
    sector: str


class InventedIncident(NamedTuple):
    number: int
    victim: InventedOrganisation
    # Empty for a breach that no group claimed.
    group: str
    breached: datetime
    affected: int


def _organisations(random: Random) -> Iterator[InventedOrganisation]:
    starts, middles, ends = _STARTS.split(), _MIDDLES.split(), _ENDS.split()
    trades = [(sector, trade) for sector, names in _TRADES.items() for trade in names]
    countries = [country for country, weight in _COUNTRIES.items() for _ in range(weight)]
    used = set()
    while True:
        word = random.choice(starts) + "".join(random.choices(middles, k=random.randint(1, 2))) + random.choice(ends)
        sector, trade = random.choice(trades)
        label = (word + trade).lower().replace(" ", "").replace("&", "and")
        if label not in used:
            used.add(label)
            country = random.choice(countries)
            state = random.choice(("WA", "CA", "TX", "NY", "OH", "FL"))
            legal_form = random.choice(country.legal_forms)
            yield InventedOrganisation(
                f"{word} {trade}", legal_form, f"{label}.{country.suffix}", country, state, sector
            )


def incidents(random: Random, now: datetime) -> Iterator[InventedIncident]:
    """An endless series, dated over the last four years with more in recent ones. One victim in twelve is hit again."""
    numbers = count()
    weights = [1 / rank for rank in range(1, len(_GROUPS) + 1)]
    for victim in _organisations(random):
        breached = now - timedelta(days=5 + 1460 * random.random() ** 1.4)
        for _ in range(2 if random.random() < 1 / 12 else 1):
            group = random.choices(_GROUPS, weights)[0] if random.random() < 0.72 else ""
            yield InventedIncident(next(numbers), victim, group, breached, int(520 * 10 ** (3 * random.random())))
            breached -= timedelta(days=random.uniform(400, 700))
