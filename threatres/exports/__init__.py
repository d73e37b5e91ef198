"""Incidents as files: sheets, JSON, STIX and MISP."""
