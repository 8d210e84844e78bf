"""The `kernelucb` command."""
