"""Gateways, the frame endpoint, file import and the demo feed."""
