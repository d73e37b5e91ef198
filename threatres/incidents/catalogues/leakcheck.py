"""LeakCheck's list of breached sites, dated to the month."""

from threatres.incidents.catalogues._directory import directory

SOURCE = directory("leakcheck", "LeakCheck", {"occurred": "breach_date"})
