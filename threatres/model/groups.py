"""The groups of sources. One resolver resolves each group, and the store keeps these names."""

INCIDENTS = "incidents"
ACTORS = "actors"
INFRASTRUCTURE = "infrastructure"
ORGANISATIONS = "organisations"
# Also the name of the source that takes a user's own files.
LIBRARY = "library"
