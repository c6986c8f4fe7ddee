"""Walker recognition by MLPCE, as published."""
