"""Greet whoever starts to speak: python voice_assistant.py MODEL AUDIO

The file stands in for a microphone that delivers 100 ms at a time.
"""

import sys

import soundfile

import fastspk

model, audio = sys.argv[1:]
with soundfile.SoundFile(audio) as microphone:
    stream, greeted = fastspk.load(model).stream(sample_rate=microphone.samplerate), set()
    for chunk in microphone.blocks(microphone.samplerate // 10):
        stream.feed(chunk)
        turn = stream.current
        if turn and turn.speaker and turn.speaker not in greeted:
            greeted.add(turn.speaker)
            print(f"Hello, {turn.speaker}")
