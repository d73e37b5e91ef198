"""Invented catalogues in the sources' real formats, with a known truth. No organisation or group here exists."""
