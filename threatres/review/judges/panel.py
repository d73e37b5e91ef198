"""The configured judges: which of them may see a case, what they have answered, and asking for the missing answers."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import lru_cache, partial
from typing import NamedTuple

import orjson

from threatres.collect.boundary import why_forbidden
from threatres.collect.store import fetches
from threatres.model.batches import batches
from threatres.model.errors import Refusal
from threatres.model.markings import TLP_RANK, Tlp, strictest
from threatres.normalize.leak_addresses import without_leak_addresses
from threatres.progress import say
from threatres.review.judges import store
from threatres.review.judges.rules import (
    Case,
    JudgeAnswer,
    JudgesAgreement,
    RecordExcerpt,
    agreement,
    prompt,
    read_answer,
)
from threatres.review.judges.settings import JudgeSettings
from threatres.settings import Settings
from threatres.store.database import Database, digest

# What stands for unset parameters in the digests of stored answers. It is never sent, and changing it lapses them all.
_UNSET_PARAMETERS = {"temperature": 0}
_CASES_PER_PROGRESS_LINE = 10
_CLEANED_TEXTS_CACHED = 4096


def configured_judges(settings: Settings) -> dict[str, JudgeSettings]:
    tables = settings.tables.get("judges", {})
    if not isinstance(tables, dict):
        raise Refusal(f"{settings.file}: each judge is a table, [judges.NAME]")
    judges = {
        name: settings.validated(JudgeSettings, table, f"judges.{name}") for name, table in sorted(tables.items())
    }
    if len({(judge.url, judge.model) for judge in judges.values()}) < len(judges):
        raise Refusal(f"{settings.file}: two judges are one model at one url, so their agreement would prove nothing")
    return judges


class CaseResult(NamedTuple):
    """One case, with its prompt and the answers that it has so far."""

    case: Case
    excerpts: Mapping[str, RecordExcerpt]
    messages: list[dict[str, str]]
    # The judges that may be shown it, and the answers that they have given to this exact prompt.
    judges: list[str]
    answers: dict[str, JudgeAnswer]
    # Whether a verdict on it was ever recorded as a decision.
    applied: bool

    @property
    def tlp(self) -> Tlp:
        return _marking(self.excerpts.values())

    @property
    def unasked(self) -> list[str]:
        return [name for name in self.judges if name not in self.answers]

    @property
    def outcome(self) -> JudgesAgreement:
        return (
            JudgesAgreement(None, "not every judge has answered") if self.unasked else agreement(self.answers.values())
        )


class Panel:
    def __init__(self, db: Database, judges: Mapping[str, JudgeSettings]) -> None:
        self._db, self.judges = db, judges
        self._models = {name: _settings_digest(judge) for name, judge in judges.items()}
        self.stored_answers = store.answers(db)
        is_leak_site = partial(why_forbidden, leak_hosts=fetches.leak_hosts(db))
        self._clean = lru_cache(_CLEANED_TEXTS_CACHED)(partial(without_leak_addresses, is_leak_site=is_leak_site))

    def results(self, cases: Iterable[Case], kept_local: Collection[str] = ()) -> Iterator[CaseResult]:
        """Leaves out cases whose records are gone. Records in `kept_local` are shown to no hosted judge."""
        for batch in batches(cases):
            found = store.excerpts(self._db, {record for case in batch for record in case.records})
            for case in batch:
                if case.left in found and case.right in found:
                    local_only = case.left in kept_local or case.right in kept_local
                    yield self._result(case, {record: found[record] for record in case.records}, local_only)

    def ask(self, results: list[CaseResult]) -> int:
        """Each answer is stored as it arrives, so an interrupted run loses none. Returns how many were asked for."""
        from threatres.review.judges.client import JudgeClient, QuestionRejected

        have_answered = {
            name
            for answers in self.stored_answers.values()
            for name, stored in answers.items()
            if stored.model == self._models.get(name)
        }

        def ask_judge(name: str, result: CaseResult) -> JudgeAnswer:
            try:
                return read_answer(result.case, clients[name].ask(result.messages, result.case.choices))
            except QuestionRejected:
                # If the judge has answered before, its settings work, and only this case was refused.
                if name in have_answered:
                    return JudgeAnswer.MALFORMED
                raise

        asked = 0
        with ExitStack() as stack:
            clients = {
                name: stack.enter_context(closing(JudgeClient(name, judge))) for name, judge in self.judges.items()
            }
            pool = stack.enter_context(ThreadPoolExecutor(len(clients)))
            for done, result in enumerate(results, 1):
                replies = {name: pool.submit(ask_judge, name, result) for name in result.unasked}
                # Store the successful replies before a failed one raises its error.
                for name, reply in sorted(replies.items(), key=lambda pair: pair[1].exception() is not None):
                    store.save_answer(
                        self._db, result.case, name, self._models[name], _digest(result.messages), reply.result()
                    )
                    have_answered.add(name)
                asked += len(replies)
                if done % _CASES_PER_PROGRESS_LINE == 0:
                    say(f"[{done}/{len(results)}] cases heard")
        return asked

    def _result(self, case: Case, excerpts: Mapping[str, RecordExcerpt], local_only: bool) -> CaseResult:
        rank = TLP_RANK[_marking(excerpts.values())]
        cleared = [
            name
            for name, judge in self.judges.items()
            if rank <= TLP_RANK[judge.clearance] and not (local_only and judge.runs == "hosted")
        ]
        messages, known = prompt(case, excerpts, self._clean), self.stored_answers.get(case, {})
        answers = {
            name: stored.answer
            for name in cleared
            if (stored := known.get(name)) and (stored.model, stored.prompt) == (self._models[name], _digest(messages))
        }
        applied = any(stored.applied for stored in known.values())
        return CaseResult(case, excerpts, messages, judges=cleared, answers=answers, applied=applied)


def _marking(excerpts: Iterable[RecordExcerpt]) -> Tlp:
    return strictest(excerpt.tlp for excerpt in excerpts)


def _settings_digest(judge: JudgeSettings) -> int:
    """An answer is stored with this, and lapses when it changes."""
    parameters = judge.parameters if "parameters" in judge.model_fields_set else _UNSET_PARAMETERS
    return digest(orjson.dumps([str(judge.url), judge.model, judge.runs, judge.structured, parameters], default=str))


def _digest(messages: list[dict[str, str]]) -> int:
    return digest(orjson.dumps(messages))
