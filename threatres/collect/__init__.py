"""Collecting and loading: the guarded HTTP client, the payload archive, observations and source health."""
