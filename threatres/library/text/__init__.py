"""Reading names, titles and indicators out of a document's text."""
