"""Reads names, titles and indicators from a document's text."""
