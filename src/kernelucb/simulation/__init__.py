"""Policy × environment → trace."""
