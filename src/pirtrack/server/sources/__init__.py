"""Where a server gets its readings."""
