"""Pictures and HTML pages in one style."""
