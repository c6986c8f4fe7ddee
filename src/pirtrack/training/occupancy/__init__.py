"""The recipe of the network that counts people in rooms."""
