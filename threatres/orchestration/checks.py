"""The one form of a check's result: what is wrong, and what to do."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import dagster as dg

from threatres.orchestration import markdown


@dataclass(frozen=True)
class CheckFinding:
    """What a check found. All its text is shown in Dagster, so anything private must be withheld first."""

    # A sentence for when there is no problem.
    if_passed: str
    problems: Sequence[str] = ()
    # What to do about the problems, as Markdown.
    advice: str = ""
    # A warning fails no command.
    is_warning: bool = False
    metadata: Mapping[str, Any] = field(default_factory=dict)

    @property
    def line(self) -> str:
        """For commands and operations alerts."""
        return f"{'; '.join(self.problems)}. {self.advice}".strip() if self.problems else self.if_passed

    @property
    def report(self) -> dg.MarkdownMetadataValue:
        if not self.problems:
            return dg.MetadataValue.md(self.if_passed)
        wrong = markdown.bullets(map(markdown.quoted, self.problems))
        return dg.MetadataValue.md(markdown.paragraphs("**What is wrong**", wrong, "**What to do**", self.advice))

    def result(self, check: dg.AssetCheckKey) -> dg.AssetCheckResult:
        return dg.AssetCheckResult(
            asset_key=check.asset_key,
            check_name=check.name,
            passed=not self.problems,
            severity=dg.AssetCheckSeverity.WARN if self.is_warning else dg.AssetCheckSeverity.ERROR,
            description=self.line,
            metadata={"report": self.report, **self.metadata},
        )
