"""Building, activating and using dictionaries."""
