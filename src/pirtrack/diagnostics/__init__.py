"""`pirtrack inspect`: whether the sensors work."""
