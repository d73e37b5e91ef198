"""The unification rule: which threat entities merge, and how their values are chosen."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, Field, StrictBool, field_validator, model_validator

from threatres.model.access import EVERYONE
from threatres.model.markings import Reliability, Tlp
from threatres.threats.model.entity_types import (
    MAX_ALIASES,
    MAX_CONFIDENCE,
    MAX_HALF_LIFE_DAYS,
    MAX_NAME_LENGTH,
    TYPES,
)

_MAX_GROUP_LENGTH, _MAX_TEXT_LENGTH = 100, 20_000
_OTHER_TYPES = "every other type"

Mode = Literal["highest", "lowest", "preferred", "custom"]
Name = Annotated[str, Field(min_length=1, max_length=MAX_NAME_LENGTH)]
Days = Annotated[int, Field(ge=1, le=MAX_HALF_LIFE_DAYS)]


class Criterion(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    # Empty for every type that no other criterion names.
    types: tuple[str, ...] = ()
    # Empty for every source.
    sources: tuple[str, ...] = ()
    preferred_source: str | None = None
    tlp_mode: Mode = "highest"
    custom_tlp: Tlp | None = None
    half_life_mode: Mode = "highest"
    custom_half_life: Days | None = None

    @model_validator(mode="after")
    def _modes_have_their_settings(self) -> Self:
        for name in ("tlp", "half_life"):
            mode = getattr(self, f"{name}_mode")
            if mode == "custom" and not getattr(self, f"custom_{name}"):
                raise ValueError(f"{name}_mode is custom, so custom_{name} is needed")
            if mode == "preferred" and not self.preferred_source:
                raise ValueError(f"{name}_mode is preferred, so preferred_source is needed")
        if self.preferred_source and self.sources and self.preferred_source not in self.sources:
            raise ValueError("preferred_source is not one of the criterion's sources")
        return self


class UnificationRule(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True)

    enabled: StrictBool = True
    owning_group: str = Field(default=EVERYONE, min_length=1, max_length=_MAX_GROUP_LENGTH, pattern=r"^[^\x00-\x1f]+$")
    reliability: Reliability = "B"
    criteria: tuple[Criterion, ...] = (Criterion(),)

    @field_validator("owning_group")
    @classmethod
    def _everyone_in_any_case(cls, group: str) -> str:
        """Otherwise "Everyone" would be a group with no members, which would hide every unified entity."""
        return EVERYONE if group.casefold() == EVERYONE else group

    @model_validator(mode="after")
    def _one_criterion_for_each_type(self) -> Self:
        named = Counter(name for criterion in self.criteria for name in set(criterion.types) or {_OTHER_TYPES})
        if twice := sorted(name for name, count in named.items() if count > 1):
            raise ValueError(f"a type may be in one criterion only: {', '.join(twice)}")
        if unknown := sorted(named.keys() - {*TYPES, _OTHER_TYPES}):
            raise ValueError(f"no such type: {', '.join(unknown)}; the types are {', '.join(TYPES)}")
        return self

    def criterion(self, entity_type: str) -> Criterion | None:
        """The criterion that names this type, or else the one that names no type."""
        naming = (criterion for criterion in self.criteria if entity_type in criterion.types)
        return next(naming, None) or next((criterion for criterion in self.criteria if not criterion.types), None)

    def named_sources(self) -> set[str]:
        preferred = {criterion.preferred_source for criterion in self.criteria if criterion.preferred_source}
        return preferred | {source for criterion in self.criteria for source in criterion.sources if source}

    def admits(self, entity_type: str, source: str) -> bool:
        """Whether the rule may merge this source's records of this type."""
        criterion = self.criterion(entity_type)
        return self.enabled and criterion is not None and source in (criterion.sources or (source,))


class ContributorEdit(BaseModel):
    """The fields of a contributor that a user can set. None clears any of them except `name` and `tlp`."""

    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True, str_max_length=_MAX_TEXT_LENGTH)

    name: Name = ""
    aliases: list[Name] | None = Field(default=None, max_length=MAX_ALIASES)
    description: str | None = None
    country: str | None = None
    tags: list[Name] | None = None
    motivations: list[Name] | None = None
    capabilities: list[Name] | None = None
    is_family: bool | None = None
    start_time: str | None = None
    end_time: str | None = None
    observed_time: str | None = None
    confidence: int | None = Field(default=None, ge=0, le=MAX_CONFIDENCE)
    half_life: Days | None = None
    tlp: Tlp = Tlp.CLEAR


class PublishedLabels(NamedTuple):
    """What readers know a published entity by, and what decides who sees it."""

    id: str
    type: str
    title: str
    tlp: str
    owning_group: str | None


@dataclass(frozen=True)
class ChangedValue:
    """A value of a published entity that running a rule would change."""

    id: str
    type: str
    title: str
    what: Annotated[str, Field(description="title, marking or owning group.")]
    before: str
    after: str


class RuleVersion(NamedTuple):
    rule: UnificationRule
    # The version applies to observations after this one. With `on_existing` it applies to the earlier ones too.
    last_observation: int
    on_existing: bool


def governing_version(versions: Sequence[RuleVersion], observation: int) -> int:
    """The position of the latest version that applies to an observation. The first applies to all of them."""
    return max(
        index for index, version in enumerate(versions) if version.on_existing or observation > version.last_observation
    )
