"""From recorded samples to curves ready for analysis."""
