"""Backups: one file that any later version can load, into SQLite or PostgreSQL."""
