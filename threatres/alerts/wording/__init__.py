"""The text of messages."""
