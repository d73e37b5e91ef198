"""Who is asking, and what they may see and do."""

from dataclasses import dataclass
from enum import StrEnum

from threatres.model.errors import Refusal
from threatres.model.markings import TLP_RANK, Tlp

# The group that every user is in.
EVERYONE = "everyone"


class Forbidden(Refusal):
    """Something that this user may not do."""


class Role(StrEnum):
    """From least to most allowed. Each role includes those before it."""

    VIEWER = "viewer"
    ANALYST = "analyst"
    ADMIN = "admin"


@dataclass(frozen=True)
class User:
    name: str
    role: Role = Role.ADMIN
    clearance: Tlp = Tlp.RED
    # None means every group, as for the owner of a store without accounts.
    groups: tuple[str, ...] | None = None

    @property
    def sees_everything(self) -> bool:
        return self.clearance == Tlp.RED and self.groups is None

    def has_role(self, role: str) -> bool:
        return list(Role).index(self.role) >= list(Role).index(Role(role))

    def cleared_for(self, marking: str) -> bool:
        return TLP_RANK[Tlp(marking)] <= TLP_RANK[self.clearance]


# Whoever runs a command has the store's files, and so may see and do everything.
OWNER = User("owner")
# The reader of a request until its user is known.
ANONYMOUS = User("anonymous", Role.VIEWER, Tlp.CLEAR, groups=())


def owner_at(clearance: Tlp) -> User:
    """The owner, limited to a clearance, as the option `--clearance` asks."""
    return User(OWNER.name, clearance=clearance)
