"""`pirtrack batch`: many recordings or buildings at once."""
