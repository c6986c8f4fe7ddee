"""`pirtrack report`: how a building's rooms are used."""
