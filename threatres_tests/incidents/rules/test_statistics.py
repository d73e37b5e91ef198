import pytest

from threatres.incidents.rules.resolve import resolve_reports
from threatres.model.rules import Rules
from threatres_tests.incidents.rules.helpers import claim, invented_names, notice, reports

NAMES = invented_names(196)
FILINGS = [notice(name, on=9 * number, breach=number - 50, source="b") for number, name in enumerate(NAMES[::13])]
HEADINGS = [filing | {"name": "Registry Office Report", "source": "a"} for filing in FILINGS]

# Two rows, and the rest of a corpus that changes how those two are resolved.
CASES = {
    "shared domain": (
        [claim(name, domain="hostwell.net") for name in ("Tarn Dental", "Oakhollow Mills")],
        [claim("Brisk Couriers", domain="hostwell.net")],
    ),
    "stand-in name": (HEADINGS[:2], HEADINGS[2:] + FILINGS),
    "bulk load": ([claim(), claim(on=200, source="late")], [claim(name, on=200, source="late") for name in NAMES[:30]]),
    "crowded day": (
        [notice(breach=-40), notice("Freight Norvale", on=100, breach=-40)],
        [*(notice(name, breach=-40) for name in NAMES[::7]), *FILINGS[:9]],
    ),
    "rarity": (
        [notice("Norvale Hospital", region="TX"), notice("Norvale Hospital", on=300, region="OH")],
        [notice(f"{name} Norvale", on=900) for name in NAMES[::15]],
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_a_part_resolves_as_it_does_in_the_whole_given_the_statistics_of_the_whole(case):
    pair, rest = CASES[case]
    everything = reports([*pair, *rest])
    part, whole = everything[:2], resolve_reports(everything, Rules())

    def joined(resolution):
        nodes = {resolution.reports.index(report) for report in part}
        groupings = resolution.victims, resolution.events
        return [any(nodes <= set(members) for members in grouping.clusters) for grouping in groupings]

    assert joined(resolve_reports(part, Rules())) != joined(whole)
    assert joined(resolve_reports(part, Rules(), statistics=whole.statistics)) == joined(whole)
