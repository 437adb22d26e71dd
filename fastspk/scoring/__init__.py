"""From vectors to calibrated scores against the enrolled speakers."""
