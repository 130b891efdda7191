"""Telling people and other systems about incidents."""
