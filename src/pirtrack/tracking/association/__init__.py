"""Associate: tracks, each with a number, a position and a name."""
