"""Sending rows down fitted trees, and adding up their leaves."""
