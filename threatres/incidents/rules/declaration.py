"""What the declarations of victim rules and event rules have in common."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Generic, TypeVar


@dataclass(frozen=True, kw_only=True)
class RuleBranch:
    """One way in which a rule joins records. Each can be switched off, and so measured, by itself."""

    name: str
    # The evidence that it needs, in words. `evidence.py` says what near, firm and strong mean.
    needs: str
    # From 0 to 1. Stronger joins are made first, so when two joins exclude each other the stronger one wins.
    strength: float


Branch = TypeVar("Branch", bound=RuleBranch, covariant=True)


@dataclass(frozen=True, kw_only=True)
class ResolutionRule(Generic[Branch]):
    # Stored and exported with each record that the rule placed.
    name: str
    # Shown to users. It completes "They were joined because ...".
    sentence: str
    branches: tuple[Branch, ...]

    def branch_id(self, branch: RuleBranch) -> str:
        return f"{self.name}.{branch.name}"

    def is_enabled(self, branch: RuleBranch, disabled: Collection[str]) -> bool:
        return self.name not in disabled and self.branch_id(branch) not in disabled
