"""Reads families from the store."""
