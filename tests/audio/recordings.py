"""A test signal, and the files that hold it."""

import io

import av
import numpy as np
import soundfile

RATE = 16000
SECONDS = 6


def chirp(rate=RATE, seconds=SECONDS):
    """Never repeats, so that a shift shows, and has a known value at every rate."""
    time = np.arange(round(seconds * rate)) / rate
    return 0.4 * np.sin(2 * np.pi * (200 + 100 * time) * time)


def encode(samples, rate=RATE, format="WAV", subtype=None, **options):
    file = io.BytesIO()
    soundfile.write(file, samples, rate, format=format, subtype=subtype, **options)
    return file.getvalue()


def error_db(actual, expected):
    assert actual.shape == expected.shape
    inner = slice(400, -400)
    return 10 * np.log10(np.mean((actual - expected)[inner] ** 2) / np.mean(expected**2) + 1e-30)


def mux(path, codec, samples, rate=RATE, *, video_seconds=0, delay=0, **options):
    """Write mono samples with FFmpeg, in the container that the suffix names."""
    with av.open(path, "w", container_options=options) as container:
        video = container.add_stream("mpeg4", 5, width=64, height=48) if video_seconds else None
        if len(samples):
            track = container.add_stream(codec, rate, layout="mono", bit_rate=48000)
            frame = av.AudioFrame.from_ndarray(samples[None].astype(np.float32), "flt", "mono")
            frame.sample_rate, frame.pts = rate, round(delay * rate)
            container.mux(track.encode(frame) + track.encode())
        if video:
            for _ in range(5 * video_seconds):
                container.mux(video.encode(av.VideoFrame.from_ndarray(np.zeros((48, 64, 3), np.uint8))))
            container.mux(video.encode())
    return path


def copy_part(source, path, start, end):
    """As `ffmpeg -c copy` cuts."""
    with av.open(source) as original, av.open(path, "w") as copy:
        track, first = copy.add_stream_from_template(original.streams.audio[0]), None
        for packet in original.demux(audio=0):
            if packet.pts is not None and start <= packet.pts * packet.time_base < end:
                first = packet.pts if first is None else first
                packet.pts, packet.dts, packet.stream = packet.pts - first, packet.dts - first, track
                copy.mux(packet)
    return path


def shorten_sphere(samples):
    """16-bit mono samples as a SPHERE file, compressed with shorten's first differences."""

    def rice(value, bits):
        return "0" * (value >> bits) + "1" + (f"{value % (1 << bits):0{bits}b}" if bits else "")

    def number(value):
        return rice(value.bit_length(), 2) + rice(value, value.bit_length())

    # Little-endian samples, one channel, blocks of 256, and no linear prediction, means or skipped bytes.
    bits = [number(value) for value in (5, 1, 256, 0, 0, 0)]
    for block in np.diff(samples.astype(int), prepend=0).reshape(-1, 256).tolist():
        bits += [rice(1, 2), rice(11, 3), *(rice(2 * d if d >= 0 else -2 * d - 1, 12) for d in block)]
    stream = "".join([*bits, rice(4, 2)])
    stream += "0" * (-len(stream) % 32)
    header = (
        f"NIST_1A\n   1024\nsample_count -i {len(samples)}\nsample_n_bytes -i 2\nchannel_count -i 1\n"
        f"sample_byte_format -s2 01\nsample_rate -i {RATE}\n"
        "sample_coding -s26 pcm,embedded-shorten-v2.00\nend_head\n"
    )
    return header.encode().ljust(1024) + b"ajkg\2" + int(stream, 2).to_bytes(len(stream) // 8, "big")
