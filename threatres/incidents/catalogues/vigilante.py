"""Vigilante.pw's list of breached sites. The site is down."""

from threatres.incidents.catalogues._directory import directory

SOURCE = directory("vigilante", "Vigilante.pw", {"occurred": "breach_date"})
