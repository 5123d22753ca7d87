"""What every family shares: trajectory sets, checks, provenance, results, threads."""
