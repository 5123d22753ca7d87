"""What distances lead to: neighbours, clusters, maps, average paths and tests."""
