"""`pirtrack score` and `sweep`: how well tracks agree with the truth."""
