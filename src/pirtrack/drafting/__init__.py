"""`pirtrack init`: a first site file."""
