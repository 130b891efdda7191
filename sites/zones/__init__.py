"""Polygons on the floor."""
