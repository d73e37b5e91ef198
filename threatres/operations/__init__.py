"""Backup, redaction, accounts and operations alerts."""
