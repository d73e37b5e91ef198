import re
from pathlib import Path

import pytest

from threatres.incidents.rules.rulebook import EVENT_PASS, RULES, VICTIM_PASS
from threatres.model.errors import Refusal
from threatres.model.rules import EVENT_RULES, VICTIM_RULES, Rules
from threatres_tests.incidents.rules.examples import EXAMPLES
from threatres_tests.incidents.rules.helpers import Resolved

MANUAL = Path(__file__).parents[3] / "docs" / "rules.md"
BRANCH_IDS = [rule.branch_id(branch) for rule in RULES for branch in rule.branches]


@pytest.mark.parametrize(("heading", "rules"), [("Victim rules", VICTIM_PASS), ("Event rules", EVENT_PASS)])
def test_the_manual_lists_the_rules_as_they_are_declared(heading, rules):
    section = MANUAL.read_text("utf-8").split(f"### {heading}\n")[1].split("\n#")[0]
    written = re.findall(r"^\| `(\w+)` \| (.*?) \|", section, re.MULTILINE)
    assert written == [(rule.name, rule.sentence) for rule in rules], f"mend the table {heading!r} in docs/rules.md"


def test_every_branch_has_one_id_and_an_example():
    assert sorted(EXAMPLES) == sorted(BRANCH_IDS)


@pytest.mark.parametrize("branch_id", EXAMPLES)
def test_a_branch_is_switched_off_by_its_id_or_by_the_name_of_its_rule(branch_id):
    rule_name = branch_id.partition(".")[0]

    def resolved(*disabled):
        return Resolved(*EXAMPLES[branch_id], rules=Rules(disabled=disabled))

    def joins_without(*disabled):
        result = resolved(*disabled)
        return [0, 1] in (result.victims if rule_name in VICTIM_RULES else result.events)

    siblings = [other for other in BRANCH_IDS if other.startswith(f"{rule_name}.") and other != branch_id]
    assert joins_without() and joins_without(*siblings)
    assert not joins_without(branch_id) and not joins_without(rule_name)
    assert rule_name in resolved().victim_rules | resolved().event_rules


def test_an_unknown_branch_is_refused_with_the_branches_of_its_rule():
    with pytest.raises(Refusal, match=r"no rule 'sequence\.luck'; the branches of sequence are sequence\.press_on"):
        Rules(disabled=("sequence.luck",))


def test_the_public_names_give_each_rule_its_sentence():
    assert list(VICTIM_RULES | EVENT_RULES) == [rule.name for rule in RULES]
    assert VICTIM_RULES["typo"] == "the names differ by a typing error"
