"""Feeds of threat actors, malware and tools, and the formats that they come in."""
