"""Positions and counts in a room with analog sensors."""
