"""The research library: works, their authors, and what they mention."""
