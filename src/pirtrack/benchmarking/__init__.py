"""`pirtrack benchmark`: fixed tasks on which any method can be scored beside ours, the papers and simple rules."""
