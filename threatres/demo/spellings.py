"""The ways in which catalogues spell one name."""

import html
from random import Random

from threatres.demo.world import InventedOrganisation


def filing_name(random: Random, victim: InventedOrganisation) -> str:
    name = random.choice((victim.name, f"{victim.name} {victim.legal_form}", f"{victim.name}, {victim.legal_form}"))
    return random.choices((name, name.upper(), f" {name} ", name.replace("&", "and")), (12, 1, 1, 2))[0]


def leak_site_title(random: Random, victim: InventedOrganisation) -> str:
    name, domain, roll = victim.name, victim.domain, random.random()
    if roll < 0.34:
        return random.choice((domain, f"www.{domain}", f"https://www.{domain}/", domain.upper()))
    if roll < 0.37:
        return " ".join(word[0] + "*" * (len(word) - 1) for word in name.split())
    if roll < 0.43:
        return random.choice((f"{name} [DISCLOSED]", f"{name} - Full Leak", f"{name} <www.{domain}>"))
    if roll < 0.45:
        return f"{domain}\\${random.randint(2, 90)}M\\{random.randint(20, 900)}GB\\100% DISCLOSED"
    if roll < 0.48:
        return html.escape(name.replace("o", "ö", 1)).encode().decode("cp1252")
    return filing_name(random, victim)


def group_spelling(random: Random, group: str) -> str:
    return random.choice((group, group, group.replace(" ", ""), group.title()))


def website(random: Random, victim: InventedOrganisation) -> str:
    junk = random.choice(("", "", "n/a", "example.com", "www.zoominfo.com"))
    return random.choices((victim.domain, f"https://www.{victim.domain}", junk), (5, 2, 3))[0]
