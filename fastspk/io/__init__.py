"""Reading and writing files: audio, corpora, trial lists, Kaldi files and the model file."""
