"""What only the workflow uses: the claims' experiments, outside baselines, and the documents."""
