"""The exceptions and warnings that fastspk raises."""


class AudioError(ValueError):
    """Audio that cannot be used. The message names the clip."""


class NotEnoughSpeech(AudioError):
    """A clip with too little speech to say anything about its speaker."""


class OtherSound(NotEnoughSpeech):
    """A clip of music, knocks or the like. An enrolment goes on without it if the speaker has other clips."""


class UnknownSpeaker(KeyError, ValueError):
    """A name that is not enrolled."""

    # KeyError would put the message in quotes.
    __str__ = ValueError.__str__


class ModelFileError(ValueError):
    """A file that is not a whole fastspk model of a version that this release reads."""


class ConvergenceError(RuntimeError):
    """An iterative solver stopped short of its tolerance."""


class EnrollmentWarning(UserWarning):
    """An enrolment that went through, but will recognise poorly or looks like a mistake."""
