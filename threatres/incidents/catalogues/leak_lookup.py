"""Leak-Lookup's list of breached sites, dated by when it indexed them."""

from threatres.incidents.catalogues._directory import directory

SOURCE = directory("leak_lookup", "Leak-Lookup", {"reported": "index_date"})
