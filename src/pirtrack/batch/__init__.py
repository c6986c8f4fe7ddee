"""`pirtrack batch`: many recordings at once."""
