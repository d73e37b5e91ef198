"""Applies stored decisions by resolving again."""

from threatres.incidents.service.normalize import normalize_observations
from threatres.resolution.service.resolve import resolve_group
from threatres.workspace import Workspace


def apply(workspace: Workspace, scope: str) -> str | None:
    """Resolve a group again. Returns why the result is held, if it is."""
    # The resolve also publishes reports that arrived meanwhile. Search finds them only once they are normalised.
    normalize_observations(workspace)
    return resolve_group(workspace, scope).held_because
