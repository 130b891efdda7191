"""Simulated sites."""
