"""Decides which records are one victim and one incident. `rulebook.py` lists the rules, and `resolve.py` runs them."""
