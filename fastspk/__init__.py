"""Fast offline speaker recognition."""
