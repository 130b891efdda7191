"""Commands that start without Django."""
