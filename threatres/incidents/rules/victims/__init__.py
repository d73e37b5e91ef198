"""The first pass: which records are one organisation."""
