"""The recognizer: the public face of a model, and the one place where it changes."""

from __future__ import annotations

import numbers
import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fastspk.audio.reading import RATE, Audio, audio_blocks
from fastspk.common.forks import swapping
from fastspk.common.types import Floats
from fastspk.diarization.diarize import diarize
from fastspk.diarization.search import search
from fastspk.diarization.stream import Stream
from fastspk.embedding.encoder import EncoderProbe
from fastspk.embedding.encoder_file import EncoderFile
from fastspk.errors import AudioError
from fastspk.estimators.base import Estimator
from fastspk.formats.corpus import normal_name
from fastspk.pipeline.advice import advise, advise_on_more_speech
from fastspk.pipeline.cascade import IsSure, never, sure_of_claim, sure_of_decision, sure_of_ranking
from fastspk.pipeline.clips import Clip, all_usable, labelled_clips, listed_audio, named_clips
from fastspk.pipeline.enrol import gallery_of, merged, total_clips, with_speech
from fastspk.pipeline.fit import fit
from fastspk.pipeline.identify import JOB_CLIPS, embed, encode_clips, identify, score_clips
from fastspk.pipeline.likeness import duplicates
from fastspk.pipeline.model import Model
from fastspk.pipeline.options import Options
from fastspk.pipeline.recalibrate import calibrate
from fastspk.pipeline.stages import ENCODER
from fastspk.pipeline.trial_pairs import compare, score_pairs
from fastspk.pipeline.workers import Progress, Workers
from fastspk.results import CalibrationReport, Duplicate, Hit, Match, Turn, Verdict
from fastspk.starting import BackgroundOption, EncoderOption, resolved_encoder, starting_model, with_network
from fastspk.storage import files
from fastspk.storage.container import File, name_of
from fastspk.storage.files import Background

if TYPE_CHECKING:
    from concurrent.futures import Executor

Clips = Audio | Iterable[Audio]


class Recognizer(Estimator):
    """Names the speaker of a clip, checks a claimed name, and tells who spoke when.

    Audio is a path, a binary file object, a (samples, sample_rate) pair or a `Segment`. Where a method takes
    clips, one clip will do too. Scores are natural log-likelihood ratios: 0 says nothing, and 4.6 means that
    the clip is 100 times as likely from this speaker as from another. Any number of threads may use one
    recognizer, also while one of them changes it.

    The batch methods take `executor`, any `concurrent.futures.Executor` to work on, and `progress`, a
    function that is called with each further number of clips done.

    Args:
        features: "cepstra", "mfcc", "pitch", or a tuple of them.
        projection: "klda", "kpca", "kica", "ksda", "pca", "pfa", "mpca", None, or an estimator for frames.
        classifier: "cosine", "gmm", "svm", or an estimator for embeddings.
        vad: Whether only speech counts. Without it, noise gets scores too.
        false_accept_rate: The share of strangers that `identify` names, and impostors that `verify` accepts.
        encoder: A stronger, slower model, which is asked when the built-in one is unsure: an ONNX file,
            "hf://owner/repository/file.onnx", or a callable (samples, sample_rate) -> vector.
        background: A `Background` or its file, in place of the shipped one.
        channel: The index of the one channel to use, or None to mix all.
        backend: "compiled", "reference", or "one-shot", which starts sooner because it leaves Numba out.
        n_jobs: Threads for fits and batches; -1 for one a core. Results do not depend on it.
        random_state: The seed of the augmentation and of any training.

    A new `false_accept_rate`, `channel` or `n_jobs` holds at once, and any other option from the next `fit`.

    Example:
        >>> recognizer = Recognizer().fit("voices/")
        >>> recognizer.identify("call.flac").speaker
        'Ana'
    """

    _kind = "classifier"
    _needs_labels = True

    def __init__(
        self,
        *,
        features: str | Sequence[str] = "cepstra",
        projection: Any = "klda",
        classifier: Any = "cosine",
        vad: bool = True,
        false_accept_rate: float = 0.01,
        encoder: EncoderOption = None,
        background: BackgroundOption = None,
        channel: int | None = None,
        backend: str = "compiled",
        n_jobs: int | None = None,
        random_state: int | None = 0,
    ) -> None:
        self.features = features
        self.projection = projection
        self.classifier = classifier
        self.vad = vad
        self.false_accept_rate = false_accept_rate
        self.encoder = encoder
        self.background = background
        self.channel = channel
        self.backend = backend
        self.n_jobs = n_jobs
        self.random_state = random_state
        self._model: Model | None = None

    @property
    def speakers(self) -> list[str]:
        """The enrolled names, in the order of `decision_function`'s columns."""
        return list(self._model.gallery.speakers) if self._model else []

    @property
    def classes_(self) -> NDArray[np.object_]:
        """`speakers`, under scikit-learn's name."""
        if self._model is None:
            raise AttributeError("classes_ is set by fit or enroll")
        return np.array(self.speakers, object)

    @property
    def seconds(self) -> dict[str, float]:
        """Each speaker's seconds of enrolled speech."""
        gallery = self._model and self._model.gallery
        return dict(zip(gallery.speakers, gallery.seconds.tolist(), strict=True)) if gallery else {}

    def fit(
        self,
        audio: Clips,
        names: Iterable[str] | None = None,
        *,
        executor: Executor | None = None,
        progress: Progress | None = None,
        on_error: Callable[[AudioError], object] | None = None,
    ) -> Recognizer:
        """Start afresh with the speakers of some labelled clips.

        Args:
            audio: A folder of <name>/**/*.wav, a manifest, a Kaldi data directory, or clips.
            names: For clips, the speaker of each.
            on_error: Called with the error of each bad clip, and of each speaker who has no other clip.
                The fit then goes on without them.

        Returns:
            This recognizer, with its speakers sorted by name.

        Raises:
            AudioError: Without `on_error`, one that names every bad clip. Nothing has changed then.

        Example:
            >>> Recognizer().fit(["call.flac", "clip.wav"], ["Ana", "Chen"]).speakers
            ['Ana', 'Chen']
        """
        clips, labels = labelled_clips(audio, names)
        model = self._fitted(clips, labels, Workers(self.n_jobs, executor, progress), on_error)
        with swapping:
            self._model = model
        return self

    def enroll(self, name: str, audio: Clips) -> Recognizer:
        """Add a speaker, or more speech of a known one. Nobody else's scores move.

        Args:
            name: Any text that is not blank.
            audio: Clips of that person alone. Aim for 20 s of speech.

        Returns:
            This recognizer.

        Raises:
            AudioError: One that names every bad clip. Nothing has changed then.
            ValueError: If the classifier is trained on all speakers together.

        Example:
            >>> recognizer.enroll("Ben", ["b1.wav", "b2.mp3"]).speakers[-1]
            'Ben'
        """
        name = normal_name(name)
        clips = named_clips(audio)
        workers = Workers(self.n_jobs)
        if not clips:
            raise ValueError(f"there are no clips to enroll {name!r} with")
        while True:
            seen = self._model
            model = self._changeable(self._current(seen), "enroll")
            if seen is None and model.options.trains_branches:
                model = self._fitted(clips, [name] * len(clips), workers)
                totals = None
            else:
                totals, clipped, left_out = total_clips(model, clips, workers, one_speaker=True)
                if name in model.gallery.speakers:
                    advise_on_more_speech(
                        model, name, gallery_of(model, [clip.name for clip in clips], totals)
                    )
                grown = with_speech(model, name, totals)
                advise(grown, grown.gallery.only(name), clipped, left_out)
            with swapping:
                now = self._model
                if now is seen:
                    self._model = grown if totals else model
                    return self
                # Another thread changed the gallery meanwhile. After a fit,
                # this speech must be embedded anew.
                if totals and now and now.stages is model.stages:
                    self._model = with_speech(now, name, totals)
                    return self

    def remove(self, name: str) -> Recognizer:
        """Erase a speaker's name and voiceprint. Nobody else's scores move.

        Returns:
            This recognizer.

        Raises:
            UnknownSpeaker: If nobody has that name.
            ValueError: If the classifier is trained on all speakers together.

        Example:
            >>> recognizer.remove("Dev").speakers
            ['Ana', 'Chen']
        """
        with swapping:
            model = self._changeable(self._stored(self._model), "remove")
            self._model = model.with_gallery(model.gallery.without(name))
        return self

    def rename(self, old: str, new: str) -> Recognizer:
        """Give a speaker another name. No score moves.

        Raises:
            UnknownSpeaker: If nobody has the old name.
            ValueError: If someone else has the new one.

        Example:
            >>> recognizer.rename("Dev", "Devi").speakers
            ['Ana', 'Chen', 'Devi']
        """
        with swapping:
            model = self._stored(self._model)
            self._model = model.with_gallery(model.gallery.renamed(old, new))
        return self

    def merge(self, name: str, into: str) -> Recognizer:
        """Make two speakers one, as if all their speech had been enrolled under the name `into`.

        Raises:
            UnknownSpeaker: If nobody has one of the names.
            ValueError: If they are the same, or the classifier is trained on all speakers together.

        Example:
            >>> recognizer.enroll("Anna", "call.flac").merge("Anna", into="Ana").speakers
            ['Ana', 'Chen', 'Dev']
        """
        with swapping:
            self._model = merged(self._changeable(self._stored(self._model), "merge"), name, into)
        return self

    def duplicates(self) -> list[Duplicate]:
        """Find names that seem to be one person's. The chance of any wrong pair is `false_accept_rate`.

        Returns:
            (name, other, score) triples, best first.

        Example:
            >>> [pair[:2] for pair in recognizer.enroll("Anna", "call.flac").duplicates()]
            [('Ana', 'Anna')]
        """
        model = self._stored(self._model)
        return duplicates(model, model.gallery, self._rate())

    def calibrate(
        self, audio: Clips, names: Iterable[str] | None = None, *, executor: Executor | None = None
    ) -> CalibrationReport:
        """Refit the scores and thresholds to labelled clips that were not enrolled.

        Args:
            audio, names: As for `fit`. Names that are not enrolled count as
                strangers, and are the most useful.

        Returns:
            The error rates of `verify` on those clips, after the refit.

        Raises:
            AudioError: One that names every bad clip. Nothing has changed then.

        Example:
            >>> recognizer.calibrate("held-out/").target_trials
            3
        """
        clips, labels = labelled_clips(audio, names)
        model = self._enrolled()
        refitted, report = calibrate(model, clips, labels, self._rate(), Workers(self.n_jobs, executor))
        with swapping:
            if self._model is None or self._model.stages is not model.stages:
                raise RuntimeError("the recognizer was fitted or calibrated while this calibration ran")
            self._model = replace(self._model, stages=refitted.stages)
        return report

    def identify(self, audio: Audio, among: Iterable[str] | None = None) -> Match:
        """Tell who is speaking in a clip of one person, best with 3 s of speech or more.

        Args:
            among: The only names that it can be. Everyone else counts as a stranger.

        Returns:
            A Match, whose `speaker` is None for a stranger.

        Raises:
            AudioError: If the clip cannot be used; NotEnoughSpeech if it holds too little speech.
            ValueError: If nobody is enrolled.

        Example:
            >>> recognizer.identify("call.flac").speaker
            'Ana'
        """
        return self._one(self._identifier(among, sure_of_decision), audio)

    def identify_many(
        self,
        clips: Clips,
        among: Iterable[str] | None = None,
        *,
        executor: Executor | None = None,
        progress: Progress | None = None,
    ) -> list[Match | AudioError]:
        """`identify` for many clips, which is faster than one at a time.

        Returns:
            For each clip a Match, or the AudioError that it met.

        Example:
            >>> [match.speaker for match in recognizer.identify_many(["call.flac", "b1.wav"])]
            ['Ana', None]
        """
        return self._map(self._identifier(among, sure_of_decision), clips, executor, progress)

    def verify(self, audio: Audio, name: str) -> Verdict:
        """Check that a clip is of the named speaker.

        Returns:
            A Verdict, which is true when the claim is accepted.

        Raises:
            UnknownSpeaker: If nobody has that name.
            AudioError: If the clip cannot be used.

        Example:
            >>> bool(recognizer.verify("call.flac", "Ana"))
            True
        """
        model, column = self._current(self._model).claiming(name)
        row = self._one(partial(score_clips, model, self._rate(), sure_of_claim(model)), audio)
        return Verdict.of(row.ratios[column], row.thresholds[column])

    def compare(self, audio: Audio, other: Audio) -> Verdict:
        """Tell whether two clips are of one person. Nobody need be enrolled, and their order does not matter.

        Raises:
            AudioError: If a clip cannot be used.

        Example:
            >>> bool(Recognizer().compare("b1.wav", "b2.mp3"))
            True
        """
        # Whatever was trained on the gallery knows nothing of two other people.
        options = replace(
            self._options(),
            features=Options.features,
            projection=Options.projection,
            classifier=Options.classifier,
        )
        pair = [Clip.of(audio, 0), Clip.of(other, 1)]
        return compare(starting_model(options, self.background), self._rate(), pair)

    def search(
        self,
        name: str,
        clips: Clips,
        *,
        executor: Executor | None = None,
        progress: Progress | None = None,
        on_error: Callable[[AudioError], object] | None = None,
    ) -> list[Hit]:
        """Find where an enrolled person speaks, in recordings of any length and any number of people.

        Each channel is searched apart. `false_accept_rate` bounds the share of channels without that person
        that give a hit.

        Args:
            clips: Recordings, or a folder or manifest of them.
            on_error: Called with the error of each recording that cannot be read. The search then goes on.

        Returns:
            A Hit(clip, channel, start, end, score) for each of the person's turns, best first.

        Raises:
            UnknownSpeaker: If nobody has that name.
            AudioError: Without `on_error`, one that names every recording that cannot be read.

        Example:
            >>> hits = recognizer.search("Ana", ["clip.wav", "meeting.wav"])
            >>> [(hit.clip, round(hit.start)) for hit in hits]
            [('meeting.wav', 4)]
        """
        workers = Workers(self.n_jobs, executor, progress)
        return search(
            with_network(self._current(self._model)),
            self._rate(),
            name,
            listed_audio(clips),
            workers,
            on_error,
        )

    def decision_function(
        self, clips: Clips, *, executor: Executor | None = None, progress: Progress | None = None
    ) -> Floats:
        """Score every clip against every speaker.

        Returns:
            (clips, speakers) scores, with the columns in the order of `speakers`.

        Raises:
            AudioError: One that names every bad clip.

        Example:
            >>> recognizer.decision_function(["call.flac", "clip.wav"]).shape
            (2, 3)
        """
        model = self._enrolled()
        rows = all_usable(
            self._map(partial(score_clips, model, self._rate(), never), clips, executor, progress)
        )
        return np.array([row.ratios for row in rows], np.float32).reshape(-1, len(model.gallery.speakers))

    def predict(self, clips: Clips, *, executor: Executor | None = None) -> NDArray[np.object_]:
        """Give the best name for each clip, even a stranger's.

        Raises:
            AudioError: One that names every bad clip.

        Example:
            >>> recognizer.predict(["call.flac", "clip.wav"]).tolist()
            ['Ana', 'Chen']
        """
        matches = all_usable(self._map(self._identifier(None, sure_of_ranking), clips, executor, None))
        return np.array([match.candidates[0].speaker for match in matches], object)

    def score(self, clips: Clips, names: Iterable[str] | None = None) -> float:
        """Measure the share of clips, given as to `fit`, that `predict` names rightly.

        Example:
            >>> recognizer.score("held-out/")
            1.0
        """
        named, labels = labelled_clips(clips, names)
        return float(np.mean(self.predict([clip.audio for clip in named]) == labels))

    def embed(
        self, clips: Clips, *, executor: Executor | None = None, progress: Progress | None = None
    ) -> Floats:
        """Turn each clip into a vector, to compare by cosine. Each `fit` makes a space of its own.

        With an encoder, they are its own vectors of the whole clips.

        Returns:
            (clips, dimensions) rows of length 1.

        Raises:
            AudioError: One that names every bad clip.

        Example:
            >>> len(Recognizer().embed(["call.flac", "clip.wav"]))
            2
        """
        stored = self._model
        encoder = stored.options.encoder if stored else resolved_encoder(self.encoder)
        if encoder and (stored is None or ENCODER in stored.stages.scorers):
            job = partial(encode_clips, encoder, self.channel)
            vectors = all_usable(self._map(job, clips, executor, progress))
            return np.array(vectors) if vectors else np.empty((0, 0), np.float32)
        model = self._trained()
        rows = all_usable(self._map(partial(embed, model), clips, executor, progress))
        return np.array(rows, np.float32).reshape(
            -1, sum(scorer.dimensions for scorer in model.stages.main_scorers.values())
        )

    def score_trials(
        self,
        trials: Iterable[tuple[str, str]],
        clips: Mapping[str, Audio],
        *,
        executor: Executor | None = None,
        progress: Progress | None = None,
    ) -> Floats:
        """Score a list of verification trials, reading each clip once.

        Args:
            trials: (enrolment, test) pairs of keys in `clips`. The first may also be an enrolled name.
            clips: The audio, by key.

        Returns:
            A score for each trial.

        Raises:
            ValueError: For a key that is not in `clips`.
            AudioError: One that names every bad clip.

        Example:
            >>> recognizer.score_trials([("a", "b"), ("Ana", "b")], {"a": "b1.wav", "b": "b2.mp3"}) > 0
            array([ True, False])
        """
        model = self._changeable(self._trained(), "score trials")
        return score_pairs(model, list(trials), clips, self._rate(), Workers(self.n_jobs, executor, progress))

    def diarize(self, audio: Audio, n_speakers: int | tuple[int, int] | None = None) -> list[Turn]:
        """Find how many people speak in a recording, and when. Nobody need be enrolled.

        Args:
            audio: Of any length. A call with one person on each channel is taken side by side.
            n_speakers: Their number, or the (least, most), if known.

        Returns:
            Turns in order, in seconds from the start. Enrolled people have their names, and the others
            are "Speaker 1", "Speaker 2" and so on, in order of appearance.

        Raises:
            AudioError: If the recording cannot be read.

        Example:
            >>> [turn.speaker for turn in Recognizer().diarize("meeting.wav")]
            ['Speaker 1', 'Speaker 2']
        """
        return diarize(*snapshot(self), audio, n_speakers).turns

    def timeline(self, audio: Audio, among: Iterable[str] | None = None) -> list[Turn]:
        """Tell which enrolled person spoke when, in a recording of any length.

        Returns:
            Turns in order, in seconds from the start. A stranger's `speaker` is None.

        Raises:
            AudioError: If the recording cannot be read.

        Example:
            >>> [turn.speaker for turn in recognizer.timeline("meeting.wav")]
            ['Chen', 'Ana']
        """
        stream = Stream(self._enrolled, with_network(self._enrolled()), self._rate(), RATE, None, among)
        turns = [turn for block in audio_blocks(audio, channel=self.channel) for turn in stream.feed(block)]
        return turns + stream.finish()

    def stream(self, sample_rate: float = RATE, among: Iterable[str] | None = None) -> Stream:
        """Start a timeline of audio that is still arriving.

        Args:
            sample_rate: In Hz, from 8,000 to 384,000.

        Example:
            >>> stream = recognizer.stream(48000)
            >>> stream.feed(np.zeros(4800)) + stream.finish()
            []
        """
        return Stream(
            self._enrolled, with_network(self._enrolled()), self._rate(), sample_rate, self.channel, among
        )

    def save(self, path: File, *, overwrite: bool = True) -> None:
        """Write the model as one file, which holds voiceprints but no audio and no code.

        Args:
            path: A path, which is written atomically, or a binary file object.
                A new file is for its owner alone.
            overwrite: Whether an existing file is replaced, or raises FileExistsError.

        Raises:
            ValueError: If the projection or classifier is an estimator from outside fastspk.

        Example:
            >>> recognizer.save("office.fspk")
        """
        files.save_recognizer(
            path, self._stored(self._model) if self._model else self._trained(), self._rate(), overwrite
        )

    def __sklearn_is_fitted__(self) -> bool:
        return self._model is not None

    def _rate(self) -> float:
        if not (isinstance(self.false_accept_rate, numbers.Real) and 0 < float(self.false_accept_rate) < 1):
            raise ValueError(f"false_accept_rate must lie between 0 and 1, not {self.false_accept_rate!r}")
        return float(self.false_accept_rate)

    def _options(self) -> Options:
        self._rate()
        seed = np.random.default_rng().integers(2**31) if self.random_state is None else self.random_state
        return Options(
            (self.features,) if isinstance(self.features, str) else tuple(self.features),
            self.projection,
            self.classifier,
            self.vad,
            resolved_encoder(self.encoder),
            self.channel,
            self.backend,
            operator.index(seed),
        )

    def _empty_model(self) -> Model:
        return starting_model(self._options(), self.background)

    def _fitted(
        self,
        clips: list[Clip],
        names: list[str],
        workers: Workers,
        on_error: Callable[[AudioError], object] | None = None,
    ) -> Model:
        start = starting_model(self._options(), self.background, clips, names, self.n_jobs)
        return fit(start, clips, names, workers, on_error)

    def _identifier(
        self, among: Iterable[str] | None, is_sure: IsSure
    ) -> Callable[[Sequence[Clip]], list[Match | AudioError]]:
        model = self._enrolled()
        return partial(identify, model, self._rate(), model.gallery.among(among), is_sure)

    def _stored(self, model: Model | None) -> Model:
        """The model with today's channel, or an empty one if there is none yet."""
        if model is None:
            return self._empty_model()
        if model.options.channel == self.channel:
            return model
        return replace(model, options=replace(model.options, channel=self.channel))

    def _current(self, model: Model | None) -> Model:
        """As `_stored`, for a job that reads audio. Its encoder may be asked late, but must be there now."""
        if model and isinstance(model.options.encoder, EncoderFile):
            model.options.encoder.path()
        return self._stored(model)

    def _trained(self) -> Model:
        model = self._current(self._model)
        if self._model is None and model.options.trains_branches:
            raise ValueError("these options are trained on the speakers: call fit first")
        return model

    def _enrolled(self) -> Model:
        model = self._model
        if model is None or not model.gallery.speakers:
            raise ValueError("nobody is enrolled: call fit or enroll first")
        return self._current(model)

    @staticmethod
    def _changeable(model: Model, verb: str) -> Model:
        if model.options.classifier_needs_everyone:
            raise ValueError(
                f"cannot {verb}: this classifier is trained on all speakers together, so a refit is needed"
            )
        return model

    def _map[Result](
        self,
        job: Callable[[Sequence[Clip]], list[Result | AudioError]],
        clips: Clips,
        executor: Executor | None,
        progress: Progress | None,
    ) -> list[Result | AudioError]:
        return list(Workers(self.n_jobs, executor, progress).map_clips(job, named_clips(clips), JOB_CLIPS))

    @staticmethod
    def _one[Result](job: Callable[[Sequence[Clip]], list[Result | AudioError]], audio: Audio) -> Result:
        return all_usable(Workers().map_clips(job, [Clip.of(audio)], 1))[0]


def snapshot(recognizer: Recognizer) -> tuple[Model, float]:
    """Its model as it is now, and its false-accept rate, for code that needs more than its answers."""
    return with_network(recognizer._trained()), recognizer._rate()


def for_a_few_clips(recognizer: Recognizer) -> Recognizer:
    """Switched from the compiled backend to the one that starts sooner."""
    if (model := recognizer._model) and model.options.backend == "compiled":
        recognizer._model = replace(model, options=replace(model.options, backend="one-shot"))
    return recognizer


def load(path: File, *, encoder: EncoderOption = None) -> Recognizer:
    """Read a recognizer that `save` wrote, in this release or an earlier one.

    Args:
        path: A path or a binary file object.
        encoder: The callable that the model was fitted with, or its ONNX file if that has moved. A file
            is looked for where it was and beside the model, and is never downloaded unless it is named here.

    Raises:
        ModelFileError: If the file is damaged, of another kind, or from a newer release.
        ValueError: If the encoder is another one, or a callable that is missing.

    Example:
        >>> recognizer.save("office.fspk")
        >>> load("office.fspk").speakers
        ['Ana', 'Chen', 'Dev']
    """
    recognizer = load_for_editing(path, encoder)
    if isinstance(recognizer.encoder, EncoderProbe):
        raise ValueError(
            f"{name_of(path)} was fitted with an encoder: pass it to fastspk.load(path, encoder=...)"
        )
    return recognizer


def load_for_editing(path: File, encoder: EncoderOption = None) -> Recognizer:
    """As `load`, but a callable encoder may be missing, since names can be listed and changed without it."""
    saved = files.load_recognizer(path, resolved_encoder(encoder))
    background = Background(saved.model.background) if saved.model.background else None
    recognizer = Recognizer(
        false_accept_rate=saved.false_accept_rate, background=background, **vars(saved.model.options)
    )
    recognizer._model = saved.model
    return recognizer
