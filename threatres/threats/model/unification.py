"""The unification rule: which threat entities merge, and how their values are chosen."""

from collections import Counter
from collections.abc import Sequence
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, Field, StrictBool, field_validator, model_validator

from threatres.model.markings import Reliability, Tlp
from threatres.threats.model.entity_types import EVERYONE, TYPES

Mode = Literal["highest", "lowest", "preferred", "custom"]
Name = Annotated[str, Field(min_length=1, max_length=500)]
Days = Annotated[int, Field(ge=1, le=36_500)]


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
    def _complete(self) -> Self:
        for name in ("tlp", "half_life"):
            mode = getattr(self, f"{name}_mode")
            if mode == "custom" and not getattr(self, f"custom_{name}"):
                raise ValueError(f"{name}_mode is custom, so custom_{name} is needed")
            if mode == "preferred" and not self.preferred_source:
                raise ValueError(f"{name}_mode is preferred, so preferred_source is needed")
        if self.preferred_source and self.sources and self.preferred_source not in self.sources:
            raise ValueError("preferred_source is not one of the criterion's sources")
        return self


class Rule(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True)

    enabled: StrictBool = True
    owning_group: str = Field(default=EVERYONE, min_length=1, max_length=100, pattern=r"^[^\x00-\x1f]+$")
    reliability: Reliability = "B"
    criteria: tuple[Criterion, ...] = (Criterion(),)

    @field_validator("owning_group")
    @classmethod
    def _everyone_in_any_case(cls, group: str) -> str:
        """As a group of its own, "Everyone" would have no members, and hide every unified entity."""
        return EVERYONE if group.casefold() == EVERYONE else group

    @model_validator(mode="after")
    def _one_criterion_for_each_type(self) -> Self:
        named = Counter(kind for criterion in self.criteria for kind in set(criterion.types) or {"every other type"})
        if twice := sorted(kind for kind, count in named.items() if count > 1):
            raise ValueError(f"a type may be in one criterion only: {', '.join(twice)}")
        if unknown := sorted(named.keys() - {*TYPES, "every other type"}):
            raise ValueError(f"no such type: {', '.join(unknown)}; the types are {', '.join(TYPES)}")
        return self

    def criterion(self, entity_type: str) -> Criterion | None:
        named = (one for one in self.criteria if entity_type in one.types)
        return next(named, None) or next((one for one in self.criteria if not one.types), None)

    def admits(self, entity_type: str, source: str) -> bool:
        criterion = self.criterion(entity_type)
        return self.enabled and criterion is not None and source in (criterion.sources or (source,))


class Edit(BaseModel):
    """The fields of a contributor that can be set. All but the name and the marking can be cleared, with None."""

    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True, str_max_length=20_000)

    name: Name = ""
    aliases: list[Name] | None = Field(default=None, max_length=500)
    description: str | None = None
    country: str | None = None
    tags: list[Name] | None = None
    motivations: list[Name] | None = None
    capabilities: list[Name] | None = None
    is_family: bool | None = None
    start_time: str | None = None
    end_time: str | None = None
    observed_time: str | None = None
    confidence: int | None = Field(default=None, ge=0, le=100)
    half_life: Days | None = None
    tlp: Tlp = Tlp.CLEAR


class RuleVersion(NamedTuple):
    rule: Rule
    # It governs the observations after this one, and with `on_existing` the earlier ones too.
    last_observation: int
    on_existing: bool


def governing(versions: Sequence[RuleVersion], observation: int) -> int:
    """The position of the version that governs an observation. The first version governs all."""
    return max(at for at, one in enumerate(versions) if one.on_existing or observation > one.last_observation)
