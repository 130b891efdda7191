"""Bytes to readings to frames. Nothing here imports Django."""
