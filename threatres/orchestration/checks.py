"""The one form of a check's result: what is wrong, and what to do."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import dagster as dg

from threatres.orchestration import markdown

_PLAIN_TEXT = "as_text"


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
        """Plain text, for commands and operations alerts."""
        return f"{'; '.join(self.problems)}. {self.advice}".strip() if self.problems else self.if_passed

    @property
    def report(self) -> str:
        """Markdown. A problem can quote a source's reply, so it must not become a link or an image."""
        if not self.problems:
            return self.if_passed
        advice = self.advice and f"**What to do:** {self.advice}"
        return markdown.paragraphs("**What is wrong:**", markdown.bullets(map(markdown.quoted, self.problems)), advice)

    def failure(self) -> dg.Failure:
        """For an op, which has no check to report."""
        return dg.Failure(self.line, {"report": dg.MetadataValue.md(self.report)}, allow_retries=False)

    def result(self, check: dg.AssetCheckKey) -> dg.AssetCheckResult:
        return dg.AssetCheckResult(
            asset_key=check.asset_key,
            check_name=check.name,
            passed=not self.problems,
            severity=dg.AssetCheckSeverity.WARN if self.is_warning else dg.AssetCheckSeverity.ERROR,
            description=self.report,
            metadata={**self.metadata, **({_PLAIN_TEXT: self.line} if self.problems else {})},
        )

    def evaluation(self, check: dg.AssetCheckKey) -> dg.AssetCheckEvaluation:
        """The same, for an op or a sensor, which reports on a check that is not its own."""
        result = self.result(check)
        return dg.AssetCheckEvaluation(
            check.asset_key,
            check.name,
            result.passed,
            result.metadata,
            severity=result.severity,
            description=self.report,
        )


def plain_text(check: dg.AssetCheckEvaluation) -> str:
    """What a check found, without Markdown if it came from a `CheckFinding`."""
    return str(check.metadata[_PLAIN_TEXT].value) if _PLAIN_TEXT in check.metadata else check.description or ""
