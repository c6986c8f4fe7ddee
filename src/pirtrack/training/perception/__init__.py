"""The recipe of the network for analog rooms."""
