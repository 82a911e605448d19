"""Networks, and the map from their actions to joint targets."""
