import pytest

from threatres.incidents.rules.resolve import resolve_reports
from threatres.model.rules import Rules
from threatres_tests.incidents.rules.examples import STATISTICS_EXAMPLES
from threatres_tests.incidents.rules.helpers import reports


@pytest.mark.parametrize("case", STATISTICS_EXAMPLES)
def test_a_part_resolves_as_it_does_in_the_whole_given_the_statistics_of_the_whole(case):
    pair, rest = STATISTICS_EXAMPLES[case]
    everything = reports([*pair, *rest])
    part, whole = everything[:2], resolve_reports(everything, Rules())

    def joined(resolution):
        nodes = {resolution.reports.index(report) for report in part}
        groupings = resolution.victims, resolution.events
        return [any(nodes <= set(members) for members in grouping.clusters) for grouping in groupings]

    assert joined(resolve_reports(part, Rules())) != joined(whole)
    assert joined(resolve_reports(part, Rules(), statistics=whole.corpus.statistics)) == joined(whole)
