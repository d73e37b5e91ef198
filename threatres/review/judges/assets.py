"""Model judges. They cost money and make decisions, so each asset is run only by the job of its own name.

The assets themselves cannot be materialised, which keeps them out of "Materialize all" and of any other selection.
"""

from collections.abc import Mapping

import dagster as dg
from pydantic import Field

from threatres.orchestration.resources import Store
from threatres.orchestration.runner import RunOutcome, run_job
from threatres.review.judges.service import apply_verdicts, ask_about_queue, calibrate
from threatres.workspace import Workspace

# These figures hold only counts, by verdict, reason or judge.
_PUBLIC_FIGURES = ("would_apply", "for_a_person", "by_verdict", "scores")


class ApplyConfig(dg.Config):
    types: list[str] = Field(default=[], description="Only these entity types.")


class AskConfig(ApplyConfig):
    limit: int = Field(default=100, ge=0, description="The most cases to ask about.")


@dg.op
def ask_judges(context: dg.OpExecutionContext, store: Store, config: AskConfig) -> None:
    with store.guarded(private_refusals=True) as workspace:
        _report(context, store, ask_about_queue(workspace, config.limit, config.types))


@dg.op
def record_verdicts(context: dg.OpExecutionContext, store: Store, config: ApplyConfig) -> None:
    with store.guarded(private_refusals=True) as workspace:
        _report(context, store, apply_verdicts(workspace, config.types))


@dg.op
def score_judges(context: dg.OpExecutionContext, store: Store, config: AskConfig) -> None:
    with store.guarded(private_refusals=True) as workspace:
        _report(context, store, calibrate(workspace, config.limit, config.types))


def _report(context: dg.OpExecutionContext, store: Store, figures: object) -> None:
    metadata = store.keep_figures(context.job_name, figures, _PUBLIC_FIGURES)
    context.log_event(dg.AssetMaterialization(context.job_name, metadata=metadata))


@dg.job
def judge_answers() -> None:
    """Each judge's answer to cases in the review queue. This is the dry run: it decides nothing."""
    ask_judges()


@dg.job
def judge_decisions() -> None:
    """The verdicts on which the judges agreed, as decisions. The next resolve acts on them."""
    record_verdicts()


@dg.job
def judge_calibration() -> None:
    """Each judge, and all together, scored against the human decisions on file."""
    score_judges()


_JOBS = {job.name: job for job in (judge_answers, judge_decisions, judge_calibration)}


def build(workspace: Workspace) -> dg.Definitions:
    if not workspace.settings.tables.get("judges"):
        return dg.Definitions()
    specs = [
        dg.AssetSpec(
            name,
            description=f"{job.description} To update it, launch the job `{name}`.",
            deps=[judge_answers.name if job is judge_decisions else "event_clusters"],
            group_name="judges",
            kinds={"postgres"},
        )
        for name, job in _JOBS.items()
    ]
    return dg.Definitions(assets=specs, jobs=_JOBS.values())


def run_judges(workspace: Workspace, asset: str, config: Mapping[str, object]) -> RunOutcome:
    (step,) = _JOBS[asset].nodes
    return run_job(workspace, _JOBS[asset], {step.name: config})
