"""Read a finished run: its results for a notebook, and the trail behind a claim."""
