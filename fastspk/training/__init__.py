"""Learning a background model from a corpus of voices."""
