"""Countries as ISO 3166 alpha-2 codes, and the regions within them."""

import re
from functools import cache, lru_cache

from threatres.model.errors import unknown_value
from threatres.normalize.vocabulary import spellings, words

# A shorter word in a title is more likely an acronym than a country.
MIN_COUNTRY_NAME_LENGTH = 4
_COUNTRY_CODE_LENGTH = 2
_COUNTRY_PREFIX = re.compile(r"^..-", re.DOTALL)


@cache
def country_names() -> dict[str, str]:
    """Each name and code of a country, in lower case, with its alpha-2 code."""
    import pycountry

    fields = ("alpha_2", "alpha_3", "name", "official_name", "common_name")
    listed = {
        getattr(country, field, "").lower(): country.alpha_2 for country in pycountry.countries for field in fields
    }
    return listed | spellings("countries") | {"": ""}


def country_code(text: str) -> str:
    """From a two- or three-letter code or an English name; empty when it is none of those."""
    return country_names().get(text.strip().lower(), "") if text else ""


def known_country(text: str) -> str:
    """The code of a country that a user typed. Raises a Refusal if it names none."""
    if code := country_code(text):
        return code
    names = {name: code for name, code in country_names().items() if len(name) >= MIN_COUNTRY_NAME_LENGTH}
    raise unknown_value("country", text, names, "give an ISO 3166 code or an English name")


@lru_cache(maxsize=4096)
def nation(text: str) -> str:
    """The country code for comparing two reports, with territories under their country."""
    code = country_code(text)
    return spellings("territories").get(code, code)


@lru_cache(maxsize=4096)
def region_code(text: str) -> str:
    """One spelling for a state or province: `US-TX`, `tx` and `Texas` all give `TX`."""
    text = text.strip().replace(".", "")
    return spellings("states").get(text.lower()) or _COUNTRY_PREFIX.sub("", text).upper()


def is_state(text: str) -> bool:
    """Whether it is the name or the postal code of a state of the United States."""
    return region_code(text) in spellings("states").values()


def is_place(text: str) -> bool:
    return is_state(text) or bool(country_code(text))


def nation_of_domain(domain: str) -> str:
    """The country of a country-code domain; empty for any other."""
    ending = domain.rpartition(".")[2]
    return nation(ending) if len(ending) == _COUNTRY_CODE_LENGTH and ending not in words("vanity_country_codes") else ""
