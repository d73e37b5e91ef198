"""The reference lists, one in each module."""
