"""What the claims under scripts/claims are tried with."""
