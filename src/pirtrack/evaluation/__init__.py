"""`pirtrack score` and `sweep`: how well tracks agree with the truth. And how well people are enrolled."""
