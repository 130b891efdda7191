"""Calibration recordings."""
