"""From frames to scores: mixtures, the frame network, embeddings, classifiers and calibration."""
