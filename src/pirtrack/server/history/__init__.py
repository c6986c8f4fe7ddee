"""What a server stores: readings, frames, their summaries, recent walks and its own state."""
