"""One file a kind of dataset. Each defines `make(rng, **settings)` and `Environment`."""
