"""Training runs: their folders, and the pipeline that fills them."""
