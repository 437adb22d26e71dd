"""What every layer shares: types, checks, batching and the switch between backends."""
