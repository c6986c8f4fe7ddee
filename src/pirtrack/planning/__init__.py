"""`pirtrack plan`: where to put sensors."""
