"""Stored frames and detections."""
