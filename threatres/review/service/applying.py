"""Makes stored decisions show in the answers."""

from threatres.incidents.service.normalize import normalize_observations
from threatres.resolution.service.resolve import resolve_group
from threatres.workspace import Workspace


def apply(workspace: Workspace, scope: str) -> str | None:
    """Resolve a group again. Returns why the result is held, if it is."""
    # Reports that came in meanwhile are published too, and search must find them.
    normalize_observations(workspace)
    return resolve_group(workspace, scope).held_because
