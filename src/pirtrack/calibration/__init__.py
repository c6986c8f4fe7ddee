"""`pirtrack fit`: learning a room from one walk."""
