"""The settings of resolution, and the names of its rules.

The rules are declared in `threatres.incidents.rules.rulebook`. That is imported only when it is needed, because
`threatres --help` imports this module.
"""

from dataclasses import dataclass

from threatres.model.errors import Refusal

# Raise this when a change to the normaliser or the rules can change a stored result.
RULES_VERSION = 6

# The sentence that users read for each rule, by its name. `__getattr__` supplies them.
VICTIM_RULES: dict[str, str]
EVENT_RULES: dict[str, str]


@dataclass(frozen=True)
class Rules:
    domain_window_days: int = 90
    name_window_days: int = 30
    # What is switched off: rules by name, such as `sequence`, and branches by id, such as `sequence.after_breach`.
    disabled: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for name in self.disabled:
            _refuse_unknown_rule(name)


def _refuse_unknown_rule(name: str) -> None:
    from threatres.incidents.rules.rulebook import RULES

    branch_ids = {rule.name: list(map(rule.branch_id, rule.branches)) for rule in RULES}
    rule_name = name.partition(".")[0]
    if rule_name not in branch_ids:
        raise Refusal(f"there is no rule {name!r}; the rules are {', '.join(branch_ids)}")
    if name != rule_name and name not in branch_ids[rule_name]:
        raise Refusal(f"there is no rule {name!r}; the branches of {rule_name} are {', '.join(branch_ids[rule_name])}")


def __getattr__(name: str) -> dict[str, str]:
    if name not in ("VICTIM_RULES", "EVENT_RULES"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from threatres.incidents.rules.rulebook import EVENT_PASS, VICTIM_PASS

    return {rule.name: rule.sentence for rule in (VICTIM_PASS if name == "VICTIM_RULES" else EVENT_PASS)}
