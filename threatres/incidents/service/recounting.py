"""Brings the stored statistics up to date with a change, and says which of them now read differently."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping

from threatres.incidents.model.corpus_state import CorpusState
from threatres.incidents.rules.bulk_loads import BulkLoads, DayPosts, PostingDay, find_bulk_loads
from threatres.incidents.rules.confidence import MirrorCounts
from threatres.incidents.rules.neighbourhoods import keys
from threatres.incidents.rules.statistics import CorpusCounts, CorpusStatistics, find_crowded_days
from threatres.incidents.store import corpus_state
from threatres.incidents.summaries.corpus import SummaryCounts
from threatres.normalize.key_index import Half
from threatres.normalize.rarity import Rarity
from threatres.store.database import Database

_NO_POSTS = DayPosts(0, [])


def stored_statistics(state: CorpusState) -> CorpusStatistics:
    """Shared domains and the rarity of words are left empty. They are found for the records at hand."""
    batch_minutes: dict[PostingDay, set[str]] = {}
    for source, actor, day, minute in state.batch_minutes:
        batch_minutes.setdefault((source, actor, day), set()).add(minute)
    return CorpusStatistics(
        shared_domains={},
        stand_in_names=state.stand_in_names,
        bulk_loads=BulkLoads(state.bulk_days, batch_minutes),
        crowded_days=find_crowded_days(state.names_breached_on),
        rarity=Rarity({}),
        claiming_groups=set(state.claims_by_group),
        crowded_halves=set(map(Half._make, state.crowded_halves)),
    )


def stored_summary_counts(state: CorpusState) -> SummaryCounts:
    mirrors = MirrorCounts()
    for left, right, shared, copied in state.shared_events:
        mirrors.shared[left, right], mirrors.copied[left, right] = shared, copied
    return SummaryCounts(mirrors, Counter(state.actor_cells))


def recount_summaries(total: SummaryCounts, before: SummaryCounts, after: SummaryCounts) -> SummaryCounts:
    """The counts of the whole corpus, given those of a part before and after a change."""
    mirrors = MirrorCounts()
    mirrors.shared = total.mirrors.shared + after.mirrors.shared - before.mirrors.shared
    mirrors.copied = total.mirrors.copied + after.mirrors.copied - before.mirrors.copied
    return SummaryCounts(mirrors, total.actor_cells + after.actor_cells - before.actor_cells)


class Recount:
    """`before` and `after` are the counts of the neighbourhoods in which records or decisions have changed."""

    def __init__(self, db: Database, state: CorpusState, before: CorpusCounts, after: CorpusCounts) -> None:
        self._db = db
        old, new = before.names_with_word, after.names_with_word
        words = [word for word in old.keys() | new.keys() if old[word] != new[word]]
        self._old_words = dict.fromkeys(words, 0) | corpus_state.word_counts(db, words)
        # Of words and posts, it has only those that changed.
        self.counts = CorpusCounts(
            Counter({word: names + new[word] - old[word] for word, names in self._old_words.items()}),
            self._changed_posts(before.posts, after.posts),
            Counter(state.names_breached_on) + after.names_breached_on - before.names_breached_on,
            Counter(state.claims_by_group) + after.claims_by_group - before.claims_by_group,
        )
        self.old = stored_statistics(state)
        self.new = self.old._replace(
            bulk_loads=self._bulk_loads() if self.counts.posts else self.old.bulk_loads,
            crowded_days=find_crowded_days(self.counts.names_breached_on),
            claiming_groups=set(self.counts.claims_by_group),
        )

    def changed_keys(self) -> Iterator[int]:
        """The keys of the statistics that the rules now read differently, apart from posting days."""
        for word, names in self.counts.names_with_word.items():
            if keys.word_class(word, names) != keys.word_class(word, self._old_words[word]):
                yield keys.WORD.key(word)
        yield from (keys.BREACH_DAY.key(str(day)) for day in self.old.crowded_days ^ self.new.crowded_days)
        if self.old.claiming_groups != self.new.claiming_groups:
            yield keys.FLAG.key(keys.NAMES_A_GROUP)

    def changed_posting_days(self) -> Iterator[int]:
        """The keys of the days on which some source's bulk loads or batches are now other ones."""
        (old_days, old_minutes), (new_days, new_minutes) = self.old.bulk_loads, self.new.bulk_loads
        batches = (day for day in {*old_minutes, *new_minutes} if old_minutes.get(day) != new_minutes.get(day))
        for _, actor, day in (*(old_days ^ new_days), *batches):
            yield keys.POSTING_DAY.key(keys.posting_day_text(actor, day))

    def new_and_lost_words(self) -> list[str]:
        return [word for word, names in self.counts.names_with_word.items() if not (names and self._old_words[word])]

    def write(self) -> None:
        corpus_state.write_word_counts(self._db, self.counts.names_with_word, are_all=False)
        corpus_state.write_posts(self._db, self.counts.posts, are_all=False)

    def _changed_posts(
        self, before: Mapping[PostingDay, DayPosts], after: Mapping[PostingDay, DayPosts]
    ) -> dict[PostingDay, DayPosts]:
        days = [day for day in before.keys() | after.keys() if before.get(day) != after.get(day)]
        stored, changed = corpus_state.posts_on(self._db, days), {}
        for day in days:
            total, old, new = (posts.get(day, _NO_POSTS) for posts in (stored, before, after))
            minutes = Counter(total.minutes + new.minutes) - Counter(old.minutes)
            changed[day] = DayPosts(total.names + new.names - old.names, sorted(minutes.elements()))
        return changed

    def _bulk_loads(self) -> BulkLoads:
        """Any new post moves the mean, so all days are looked at. They grow with the calendar, not with the records."""
        changed = self.counts.posts
        names = corpus_state.names_by_day(self._db) | {day: posts.names for day, posts in changed.items()}

        def posts_on(days: Collection[PostingDay], at_once: int) -> dict[PostingDay, DayPosts]:
            return corpus_state.posts_on(self._db, days, at_once) | changed

        return find_bulk_loads({day: count for day, count in names.items() if count}, posts_on)


class WordCounts:
    """Reads the stored count of each word once."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._stored: dict[str, int] = {}

    def of(self, words: Iterable[str], changed: Mapping[str, int]) -> dict[str, int]:
        """The counts of those of these words that some name holds. `changed` takes the place of what is stored."""
        wanted = set(words)
        missing = wanted - self._stored.keys()
        self._stored |= dict.fromkeys(missing, 0) | corpus_state.word_counts(self._db, missing)
        return {word: names for word in wanted if (names := changed.get(word, self._stored[word]))}
