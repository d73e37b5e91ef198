"""The incident catalogues."""
