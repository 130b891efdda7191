"""Gateways, their tokens and their heartbeats."""
