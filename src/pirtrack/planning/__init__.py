"""`pirtrack plan`: how well a layout will do, and where sensors should go.

Layouts are drawn in seven styles, and ranked within each by geometry alone. The best are simulated on the same walks,
with more walks for fewer of them in each round. The figures that are printed come from walks that the search did not
use. Floor that no sensor sees adds to a layout's error, because people sit where simulated walkers rarely go.
"""
