"""Lists of clips and trials, transcripts and turns, as other programs read and write them."""
