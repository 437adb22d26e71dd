"""The immutable model, and the jobs that are done with it."""
