"""Days and weeks of life under on/off sensors."""
