"""The recognizer: the public face of a model, and the one place where it changes."""

from __future__ import annotations

import numbers
import operator
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from fastspk import calibrating, fitting, queries, saving
from fastspk._forks import swapping
from fastspk._types import Floats
from fastspk.background import Background, background_for
from fastspk.errors import AudioError
from fastspk.estimator import Estimator
from fastspk.frontend.features import Encoder
from fastspk.io.audio import RATE, Audio, audio_blocks, clip_name
from fastspk.io.batches import NamedClip, all_usable, labelled_clips, named_clips
from fastspk.io.corpus import normal_name
from fastspk.io.workers import Progress, Workers
from fastspk.model import Model, Scores
from fastspk.models.recipe import Recipe
from fastspk.results import CalibrationReport, Match, Turn, Verdict
from fastspk.stream import Stream
from fastspk.trials import score_trials

if TYPE_CHECKING:
    from concurrent.futures import Executor

Result = TypeVar("Result")
Clips = Audio | Iterable[Audio]


class Recognizer(Estimator):
    """Names the speaker of a clip, checks a claimed name, and tells who spoke when.

    Audio is a path, a binary file object or a (samples, sample_rate) pair. Scores are natural
    log-likelihood ratios. Any number of threads may use one recognizer, also while one of them changes it.

    Args:
        features: "cepstra", "mfcc", "pitch", or a tuple of them.
        projection: "klda", "kpca", "kica", "ksda", "pca", "pfa", "mpca", None, or an estimator for frames.
        classifier: "cosine", "gmm", "svm", or an estimator for embeddings.
        vad: Whether only speech counts. Without it, noise gets scores too.
        false_accept_rate: The share of strangers that `identify` names, and impostors that `verify` accepts.
        encoder: A callable (samples, sample_rate) -> vector, whose evidence is fused with ours.
        background: A `Background` or its file, in place of the shipped one.
        channel: The index of the one channel to use, or None to mix all.
        backend: "compiled" or "reference".
        n_jobs: Threads for fits and batches; -1 for one a core. Results do not depend on it.
        random_state: The seed of the augmentation and of any training.

    A new `false_accept_rate`, `channel` or `n_jobs` holds at once, and any other option from the next `fit`.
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
        encoder: Encoder | None = None,
        background: Background | str | os.PathLike[str] | None = None,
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

    def fit(
        self,
        audio: Clips,
        names: Iterable[str] | None = None,
        *,
        executor: Executor | None = None,
        progress: Progress | None = None,
        on_error: Callable[[AudioError], object] | None = None,
    ) -> Recognizer:
        """Start afresh with the speakers of a folder (<name>/**/*.wav), a manifest, or clips and their names.

        Bad clips raise one AudioError that names them all. With `on_error`, that is called with each
        instead, and with one for each speaker who has no other clip, and the fit goes on without them.
        """
        start = self._starting_model()
        model = fitting.fit(
            start, *labelled_clips(audio, names), Workers(self.n_jobs, executor, progress), on_error
        )
        with swapping:
            self._model = model
        return self

    def enroll(self, name: str, audio: Clips) -> Recognizer:
        """Add a speaker, or more speech of a known one, from a clip or several. Other scores do not move."""
        name, clips, workers = normal_name(name), named_clips(audio), Workers(self.n_jobs)
        if not clips:
            raise ValueError(f"there are no clips to enroll {name!r} with")
        while True:
            seen = self._model
            model = self._changeable(self._current(seen), "enroll")
            if seen is None and not model.recipe.is_pretrained:
                model, edit = fitting.fit(model, clips, [name] * len(clips), workers), None
            else:
                edit = fitting.enroll(model, name, clips, workers)
            with swapping:
                # If a fit came between, this speech was described by stages that are gone.
                now = self._model
                if now is seen or (now and now.bands is model.bands):
                    self._model = edit(now or model) if edit else model
                    return self

    def remove(self, name: str) -> Recognizer:
        """Erase a speaker's name and voiceprint. Other scores do not move."""
        with swapping:
            model = self._changeable(self._current(self._model), "remove")
            self._model = replace(model, gallery=model.gallery.without(name))
        return self

    def calibrate(
        self, audio: Clips, names: Iterable[str] | None = None, *, executor: Executor | None = None
    ) -> CalibrationReport:
        """Refit scores and thresholds to labelled clips, given as to `fit`, that were not enrolled.

        Clips under names that are not enrolled count as strangers, and are the most useful.
        """
        (clips, labels), model = labelled_clips(audio, names), self._enrolled()
        rows = all_usable(
            Workers(self.n_jobs, executor).map(partial(queries.scores, model), clips, queries.BATCH)
        )
        scores = Scores(*map(np.array, zip(*rows, strict=True)))
        refitted, report = calibrating.calibrated(model, scores, labels, self._rate())
        with swapping:
            if self._model is None or self._model.bands is not model.bands:
                raise RuntimeError("the recognizer was fitted or calibrated while this calibration ran")
            self._model = replace(self._model, bands=refitted.bands)
        return report

    def identify(self, audio: Audio) -> Match:
        """Who is speaking. The match's speaker is None for a stranger."""
        return all_usable(queries.matches(self._enrolled(), self._rate(), [(audio, clip_name(audio))]))[0]

    def identify_many(
        self, clips: Clips, *, executor: Executor | None = None, progress: Progress | None = None
    ) -> list[Match | AudioError]:
        """For each clip, a Match or the AudioError that it met."""
        return self._map(partial(queries.matches, self._enrolled(), self._rate()), clips, executor, progress)

    def verify(self, audio: Audio, name: str) -> Verdict:
        """Whether the clip is of the named speaker. Raises UnknownSpeaker if nobody has that name."""
        model = self._current(self._model)
        column = model.gallery.column(name)
        if not model.recipe.classifier_needs_everyone:
            model, column = replace(model, gallery=model.gallery.only(name)), 0
        scores = model.score([model.recipe.read_speech(audio, clip_name(audio))])
        score = float(model.ratios(scores)[0, column])
        threshold = float(model.thresholds(scores.is_wide, scores.seconds, self._rate())[0, column])
        return Verdict(score >= threshold, score, threshold)

    def decision_function(
        self, clips: Clips, *, executor: Executor | None = None, progress: Progress | None = None
    ) -> Floats:
        """The (clips, speakers) scores."""
        return self._ratios(self._enrolled(), clips, executor, progress)

    def predict(self, clips: Clips, *, executor: Executor | None = None) -> NDArray[np.object_]:
        """The best name for each clip, even a stranger's."""
        model = self._enrolled()
        return np.array(model.gallery.speakers, object)[
            self._ratios(model, clips, executor, None).argmax(axis=1)
        ]

    def score(self, clips: Clips, names: Iterable[str] | None = None) -> float:
        """The share of clips, given as to `fit`, that `predict` names rightly."""
        named, labels = labelled_clips(clips, names)
        return float(np.mean(self.predict([audio for audio, _ in named]) == labels))

    def embed(
        self, clips: Clips, *, executor: Executor | None = None, progress: Progress | None = None
    ) -> Floats:
        """(clips, dimensions) of length 1, to compare by cosine. Each `fit` makes a space of its own."""
        model = self._trained()
        rows = all_usable(self._map(partial(queries.embeddings, model), clips, executor, progress))
        dimensions = sum(stages.embedder.dimensions for stages in model.bands.values())
        return np.array(rows, np.float32).reshape(-1, dimensions)

    def score_trials(
        self,
        trials: Iterable[tuple[str, str]],
        clips: Mapping[str, Audio],
        *,
        executor: Executor | None = None,
        progress: Progress | None = None,
    ) -> Floats:
        """The score of each (enrolment, test) pair of keys in `clips`; the first may be an enrolled name."""
        model = self._changeable(self._trained(), "score trials")
        return score_trials(model, list(trials), clips, Workers(self.n_jobs, executor, progress))

    def timeline(self, audio: Audio) -> list[Turn]:
        """Who spoke when, in a recording of any length."""
        stream = Stream(self._enrolled, self._rate(), RATE, None)
        turns = [turn for block in audio_blocks(audio, channel=self.channel) for turn in stream.feed(block)]
        return turns + stream.finish()

    def stream(self, sample_rate: float = RATE) -> Stream:
        """A timeline of audio that is still arriving, at this rate in Hz."""
        return Stream(self._enrolled, self._rate(), sample_rate, self.channel)

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = True) -> None:
        """Write one file, atomically and readable by its owner alone. It holds no audio and no code."""
        saving.save(path, self._trained(), self._rate(), overwrite)

    def __sklearn_is_fitted__(self) -> bool:
        return self._model is not None

    def _rate(self) -> float:
        if not (isinstance(self.false_accept_rate, numbers.Real) and 0 < float(self.false_accept_rate) < 1):
            raise ValueError(f"false_accept_rate must lie between 0 and 1, not {self.false_accept_rate!r}")
        return float(self.false_accept_rate)

    def _starting_model(self) -> Model:
        self._rate()
        features = (self.features,) if isinstance(self.features, str) else tuple(self.features)
        seed = (
            int(np.random.default_rng().integers(2**31))
            if self.random_state is None
            else operator.index(self.random_state)
        )
        recipe = Recipe(
            features,
            self.projection,
            self.classifier,
            self.vad,
            self.encoder,
            self.channel,
            self.backend,
            seed,
        )
        return fitting.starting_model(recipe, background_for(self.background, self.backend))

    def _current(self, model: Model | None) -> Model:
        """The model with today's channel, or one with nobody in it if there is none yet."""
        if model is None:
            return self._starting_model()
        if model.recipe.channel == self.channel:
            return model
        return replace(model, recipe=replace(model.recipe, channel=self.channel))

    def _trained(self) -> Model:
        model = self._current(self._model)
        if self._model is None and not model.recipe.is_pretrained:
            raise ValueError("these options are trained on the speakers: call fit first")
        return model

    def _enrolled(self) -> Model:
        model = self._model
        if model is None or not model.gallery.speakers:
            raise ValueError("nobody is enrolled: call fit or enroll first")
        return self._current(model)

    @staticmethod
    def _changeable(model: Model, verb: str) -> Model:
        if model.recipe.classifier_needs_everyone:
            raise ValueError(
                f"cannot {verb}: this classifier is trained on all speakers together, so a refit is needed"
            )
        return model

    def _map(
        self,
        job: Callable[[Sequence[NamedClip]], list[Result]],
        clips: Clips,
        executor: Executor | None,
        progress: Progress | None,
    ) -> list[Result]:
        return list(Workers(self.n_jobs, executor, progress).map(job, named_clips(clips), queries.BATCH))

    def _ratios(
        self, model: Model, clips: Clips, executor: Executor | None, progress: Progress | None
    ) -> Floats:
        rows = all_usable(self._map(partial(queries.ratios, model), clips, executor, progress))
        return np.array(rows, np.float32).reshape(-1, len(model.gallery.speakers))


def load(path: str | os.PathLike[str], *, encoder: Encoder | None = None) -> Recognizer:
    """The recognizer that `save` wrote. One that was fitted with an encoder needs the same one again."""
    model, false_accept_rate = saving.load(path, encoder)
    options = {name: value for name, value in vars(model.recipe).items() if name != "seed"}
    recognizer = Recognizer(false_accept_rate=false_accept_rate, random_state=model.recipe.seed, **options)
    recognizer._model = model
    return recognizer
