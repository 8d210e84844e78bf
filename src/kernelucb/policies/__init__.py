"""One file a policy. Each defines `build(setup)`, by which the workflow finds it."""
