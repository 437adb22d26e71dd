"""From samples to frames: spectrum, voice activity, cepstra, pitch and augmentation."""
