"""The server: sources of readings, the tracking loop, the history, the API and Home Assistant."""
