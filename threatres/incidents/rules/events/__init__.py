"""The second pass: which records of one victim are one incident."""
