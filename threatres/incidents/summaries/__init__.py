"""Chooses the one value of each field that a victim and its incidents show. docs/values.md gives the rules."""
