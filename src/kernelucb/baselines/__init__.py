"""Other ways to compute KernelUCB, and the benchmark that times ours against them."""
