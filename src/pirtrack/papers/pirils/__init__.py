"""Locating people by PIRILS, as published."""
