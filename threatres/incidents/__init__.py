"""Breach catalogues, resolved into victims and incidents."""
