"""The experiments that the claims in scripts/claims share."""
