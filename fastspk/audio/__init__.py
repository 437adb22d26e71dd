"""From a file, a pipe or an array to mono samples at 16 kHz."""
