"""The configured judges: who may see a case, what they have answered, and asking them the rest."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import lru_cache, partial
from typing import NamedTuple

import orjson

from threatres.collect.boundary import objection
from threatres.collect.store import fetches
from threatres.model.errors import Refusal
from threatres.model.markings import TLP_RANK, Tlp, strictest
from threatres.normalize.leak_addresses import without_leak_addresses
from threatres.progress import say
from threatres.review.judges import store as stored
from threatres.review.judges.rules import Agreement, Answer, Case, Exhibit, agreement, prompt, read_answer
from threatres.review.judges.settings import JudgeSettings
from threatres.settings import Settings
from threatres.store.database import Database, digest
from threatres.tables.streams import batches


def configured_judges(settings: Settings) -> dict[str, JudgeSettings]:
    tables = settings.tables.get("judges", {})
    if not isinstance(tables, dict):
        raise Refusal(f"{settings.file}: each judge is a table, [judges.NAME]")
    judges = {
        name: settings.validated(JudgeSettings, table, f"judges.{name}") for name, table in sorted(tables.items())
    }
    if len({(one.url, one.model) for one in judges.values()}) < len(judges):
        raise Refusal(f"{settings.file}: two judges are one model at one url, so their agreement would prove nothing")
    return judges


class Hearing(NamedTuple):
    case: Case
    exhibits: Mapping[str, Exhibit]
    messages: list[dict[str, str]]
    # The judges that may be shown it, and the answers that they have given to this very prompt.
    judges: list[str]
    answers: dict[str, Answer]
    applied: bool

    @property
    def tlp(self) -> Tlp:
        return _marking(self.exhibits.values())

    @property
    def unasked(self) -> list[str]:
        return [name for name in self.judges if name not in self.answers]

    @property
    def outcome(self) -> Agreement:
        return Agreement(None, "not every judge has answered") if self.unasked else agreement(self.answers.values())


class Panel:
    def __init__(self, db: Database, judges: Mapping[str, JudgeSettings]) -> None:
        self._db, self.judges = db, judges
        self._models = {
            name: digest(orjson.dumps([str(one.url), one.model, one.runs, one.structured, one.parameters], default=str))
            for name, one in judges.items()
        }
        self.answered = stored.answers(db)
        is_leak_site = partial(objection, leak_hosts=fetches.leak_hosts(db))
        self._clean = lru_cache(1 << 12)(partial(without_leak_addresses, is_leak_site=is_leak_site))

    def hearings(self, cases: Iterable[Case], kept_local: Collection[str] = ()) -> Iterator[Hearing]:
        """Of the cases whose records still count. Records in `kept_local` are shown to no hosted judge."""
        for batch in batches(cases):
            found = stored.exhibits(self._db, {record for case in batch for record in case[1:]})
            for case in batch:
                if case.left in found and case.right in found:
                    private = case.left in kept_local or case.right in kept_local
                    yield self._hearing(case, {record: found[record] for record in case[1:]}, private)

    def ask(self, hearings: list[Hearing]) -> int:
        """Each answer is stored as it arrives, so an interrupted run loses none. Returns how many were asked for."""
        from threatres.review.judges.client import JudgeClient, QuestionRejected

        working = {
            name
            for answers in self.answered.values()
            for name, one in answers.items()
            if one.model == self._models.get(name)
        }

        def put(name: str, hearing: Hearing) -> Answer:
            try:
                return read_answer(hearing.case, clients[name].ask(hearing.messages, hearing.case.choices))
            except QuestionRejected:
                # From a judge that has answered before, this is about the one case, such as a content filter.
                if name in working:
                    return Answer.MALFORMED
                raise

        asked = 0
        with ExitStack() as stack:
            clients = {name: stack.enter_context(closing(JudgeClient(name, one))) for name, one in self.judges.items()}
            pool = stack.enter_context(ThreadPoolExecutor(len(clients)))
            for done, hearing in enumerate(hearings, 1):
                replies = {name: pool.submit(put, name, hearing) for name in hearing.unasked}
                for name, reply in sorted(replies.items(), key=lambda pair: pair[1].exception() is not None):
                    answered = stored.Answered(self._models[name], _digest(hearing.messages), reply.result())
                    stored.save_answer(self._db, hearing.case, name, answered)
                    working.add(name)
                asked += len(replies)
                if done % 10 == 0:
                    say(f"[{done}/{len(hearings)}] cases heard")
        return asked

    def _hearing(self, case: Case, exhibits: Mapping[str, Exhibit], private: bool) -> Hearing:
        rank = TLP_RANK[_marking(exhibits.values())]
        cleared = [
            name
            for name, one in self.judges.items()
            if rank <= TLP_RANK[one.clearance] and not (private and one.runs == "hosted")
        ]
        messages, known = prompt(case, exhibits, self._clean), self.answered.get(case, {})
        answers = {
            name: one.answer
            for name in cleared
            if (one := known.get(name)) and (one.model, one.prompt) == (self._models[name], _digest(messages))
        }
        return Hearing(case, exhibits, messages, cleared, answers, any(one.applied_at for one in known.values()))


def _marking(exhibits: Iterable[Exhibit]) -> Tlp:
    return strictest(one.tlp for one in exhibits)


def _digest(messages: list[dict[str, str]]) -> int:
    return digest(orjson.dumps(messages))
