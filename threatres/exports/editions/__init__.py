"""Editions: named, frozen states of the answers, which can be cited and compared."""
