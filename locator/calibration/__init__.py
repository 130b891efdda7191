"""Guided captures, and how good a dictionary is."""
