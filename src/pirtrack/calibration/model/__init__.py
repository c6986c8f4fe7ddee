"""What a calibration has learned, at work in a room. It needs no torch."""
