"""The constants that a compiled kernel and its NumPy reference must agree on."""

from typing import NamedTuple

# The frame network's first layer reads WIDTH frames at every STRIDE-th one. The second reads TAPS of its
# outputs, DILATION apart, so a position sees FIELD frames: 120 ms.
STRIDE = 2
WIDTH = 4
TAPS = 3
DILATION = 2
REACH = (TAPS - 1) * DILATION
FIELD = WIDTH + REACH * STRIDE


class VadSettings(NamedTuple):
    """What both forms of `entropy_vad` decide by. Lengths are in frames of 10 ms."""

    # Bands are summed into this many groups, each wide enough for its noise power to be steady.
    groups: int = 16
    # The noise floor is the least power this near: even fast speech dips within that time.
    floor_reach: int = 160
    # Peaks are the greatest this near: longer than a pause, shorter than a conversation.
    peak_reach: int = 1000
    # A frame this far below the loudest is digital silence, which says nothing of the noise.
    silence: float = 1e-9
    # Nor do the frames whose averages and windows reach into it.
    silence_reach: int = 6
    # White noise added to each group, as a share of the peak power. Fainter detail is not speech.
    faint: float = 2e-6
    # Rumble swings more than other noise, so the lowest group's floor is raised by this factor.
    rumble: float = 1.6
    # Decibels of evidence for each nat by which the entropy falls short of noise's.
    entropy_weight: float = 2.5
    # Steady noise stays under this evidence (dB).
    least_threshold: float = 4.0
    # Noise that varies does not, so the threshold rises to this share of the peak evidence.
    peak_share: float = 0.3
    # Shorter gaps lie inside a word.
    gap: int = 15
    # In most pairs of speech frames `lag` apart, the whitened spectra differ by this share of their
    # sum. In a tone or a burst of noise they do not.
    least_change: float = 0.16
    lag: int = 6
    # Word endings fade into noise: a frame of hangover for every so many dB that the peak
    # evidence is short of `clear`. Onsets are sharper and get half as much.
    fade: float = 2.5
    clear: float = 44.0


VAD_SETTINGS = VadSettings()


class PitchSettings(NamedTuple):
    """What both forms of `centroid_pitch` decide by. Periods are sought at 4 kHz, and pulses at 16 kHz."""

    # The spectrogram's framing at 16 kHz.
    window: int = 410
    hop: int = 160
    # Zeros on each side of the samples, so that no window needs a bounds check.
    padding: int = 512
    # Correlations start at this lag and number 64, which puts their peaks between 60 and 670 Hz.
    first_lag: int = 5
    lags: int = 64
    # A correlation sums this many hops. It starts `lead` samples (4 kHz) before the frame's middle,
    # which centres it at a middling pitch.
    hops: int = 3
    lead: int = 72
    # Subtracting a mean this long (4 kHz) removes rumble and spares the lowest voices.
    rumble_span: int = 41
    # This share of the loudest frame's energy is added to all, so that silence correlates with nothing.
    energy_floor: float = 1e-7
    # Peaks kept for each frame, and the height under which one could never win.
    candidates: int = 4
    least_height: float = 0.2
    # Every multiple of the period correlates, so each octave down costs this much.
    octave_cost: float = 0.03
    # What "unvoiced" scores. It gains up to `quiet_bonus` as the frame's amplitude falls from
    # `quiet` times the loudest frame's to nothing.
    voicing: float = 0.55
    quiet: float = 0.06
    quiet_bonus: float = 1.0
    # The costs of moving an octave between frames, and of starting or stopping the voice.
    jump_cost: float = 0.5
    switch_cost: float = 0.2
    # The centroid search's Hann window holds about two of the longest periods.
    comb_window: int = 512
    # A comb's teeth cover this share of the period.
    tooth: float = 0.25
    # Neighbouring frames may find the same cycle. Pulses nearer than this share of a period are one.
    least_spacing: float = 0.6


PITCH_SETTINGS = PitchSettings()
