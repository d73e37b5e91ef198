"""BreachDirectory's list of breached sites. What it calls the breach date is Leak-Lookup's index date."""

from threatres.incidents.catalogues._directory import directory

SOURCE = directory("breachdirectory", "BreachDirectory", {"reported": "breach_date"}, copies=("leak_lookup",))
