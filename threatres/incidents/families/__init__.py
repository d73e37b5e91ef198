"""Families: the victims that are tied to one another, or to a supplier, by ownership or a rename."""
