"""Slow work, kept in rows and run by Celery."""
