"""Threat actors, malware and tools, unified across feeds."""
