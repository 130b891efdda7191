"""Arming, and the rules that open incidents."""
