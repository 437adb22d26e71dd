"""A whole recognizer as one immutable value, which is what threads and workers share."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from fastspk.common.types import Floats
from fastspk.embedding.embedder import Embedder
from fastspk.embedding.encoder import Encoder, OutsideEncoder
from fastspk.frontend.speech import Speech
from fastspk.pipeline.options import Options
from fastspk.pipeline.stages import ENCODER, Stages
from fastspk.scoring.gallery import Gallery


@dataclass(frozen=True)
class Model:
    options: Options
    stages: Stages
    gallery: Gallery
    background: Stages | None = None  # the user's own that it started from, for the next fit after a load

    @classmethod
    def empty(cls, options: Options, stages: Stages, background: Stages | None = None) -> Model:
        """With nobody enrolled."""
        voiceprints = {
            name: scorer.voiceprints(scorer.no_totals(0), options.backend)
            for name, scorer in stages.scorers.items()
        }
        return cls(options, stages, Gallery([], voiceprints), background)

    @property
    def embedder(self) -> Embedder:
        return Embedder(self.stages.front_end, self.stages.branches, self.options.vad, self.options.backend)

    @property
    def reads_samples(self) -> bool:
        return self.reads_samples_for(self.stages.scorers)

    def reads_samples_for(self, scorers: Iterable[str]) -> bool:
        names = (name for scorer in scorers for name in self.stages.scorers[scorer].weights)
        return any(self.stages.branches[name].pooler.reads_samples for name in names)

    def find_speech(self, samples: Floats) -> Speech:
        """The speech in mono samples at 16 kHz. Too little raises NotEnoughSpeech."""
        return self.stages.front_end.find_speech(
            samples, self.options.backend, vad=self.options.vad, keep_samples=self.reads_samples
        )

    def with_gallery(self, gallery: Gallery) -> Model:
        return replace(self, gallery=gallery)

    def claiming(self, name: str) -> tuple[Model, int]:
        """With no more of the gallery than a claim of this name needs, and the name's column in that."""
        if self.options.classifier_needs_everyone:
            return self, self.gallery.column(name)
        return self.with_gallery(self.gallery.only(name)), 0

    def with_encoder(self, encoder: Encoder | None) -> Model:
        branches = {
            name: replace(branch, pooler=OutsideEncoder(encoder))
            for name, branch in self.stages.branches.items()
            if isinstance(branch.pooler, OutsideEncoder)
        }
        stages = replace(self.stages, branches=self.stages.branches | branches)
        return replace(self, options=replace(self.options, encoder=encoder), stages=stages)

    @property
    def built_in(self) -> Model:
        """Without the encoder's scorer."""
        if ENCODER not in self.stages.scorers:
            return self
        branches, scorers = dict(self.stages.branches), dict(self.stages.scorers)
        del branches[ENCODER], scorers[ENCODER]
        return replace(self, stages=replace(self.stages, branches=branches, scorers=scorers))
