"""Counts of incidents under any filter, grouped by time or by a field."""
