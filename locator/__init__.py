"""Dictionaries, jobs, benchmarks, live state, incidents and notifications."""
