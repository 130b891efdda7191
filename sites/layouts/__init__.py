"""Versioned positions of nodes and cells, and the floor plan under them."""
