"""`pirtrack train`: the recipes of the shipped networks."""
