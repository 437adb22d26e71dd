"""Format version 2, field by field. docs/model-file.md says what each means.

A change to a name or a meaning here needs a new format version and a migration.
"""

from dataclasses import dataclass
from typing import Any

import fastspk
from fastspk.common.convolutions import Convolution, NetworkInput
from fastspk.common.kernel_settings import VadSettings
from fastspk.embedding.branch import Branch, Gauge
from fastspk.embedding.convolutional import Convolutional
from fastspk.embedding.encoder import EncoderProbe, OutsideEncoder
from fastspk.embedding.encoder_file import EncoderFile
from fastspk.embedding.frame_maps import KernelMap, LinearMap
from fastspk.embedding.quantised import Quantised
from fastspk.embedding.supervector import FrameTransform, Mixture, Supervector
from fastspk.embedding.time_delay import DenseLayer, TimeDelayNetwork
from fastspk.frontend.excerpts import Excerpts
from fastspk.frontend.front_end import LEAST_FRAMES, FrontEnd
from fastspk.frontend.packed_network import Network
from fastspk.frontend.speech_check import SpeechCheck
from fastspk.pipeline.model import Model
from fastspk.pipeline.options import Options
from fastspk.pipeline.stages import Stages
from fastspk.scoring.adaptation import Adaptation
from fastspk.scoring.calibration import Calibration
from fastspk.scoring.classifiers import LinearClassifier, Shortlist, SpeakerMixtures
from fastspk.scoring.gallery import Gallery
from fastspk.scoring.scorer import Scorer, Weight
from fastspk.scoring.space import Space, Whitening
from fastspk.scoring.voiceprints import Voiceprints
from fastspk.storage.fields import Array, ByName, ListOf, Malformed, Maybe, OneOf, Record, Scalar, Sizes

_ESTIMATORS = (
    *("PCA", "MultilinearPCA", "PrincipalFactorAnalysis"),
    *("KernelICA", "KernelLDA", "KernelPCA", "KernelSDA", "FobosSVM"),
)


@dataclass(frozen=True)
class SavedRecognizer:
    model: Model
    false_accept_rate: float
    encoder: EncoderProbe | EncoderFile | None


class NameOrEstimator:
    """An option that is null, a name, or one of our estimators by its public name and its parameters."""

    def write(self, value: Any) -> Any:
        if value is None or isinstance(value, str):
            return value
        name = type(value).__name__
        if name not in _ESTIMATORS or type(value) is not getattr(fastspk, name):
            raise ValueError(
                f"cannot save a {name}: a model file holds only fastspk's own estimators, and no code"
            )
        return {"estimator": name, "parameters": value.get_params()}

    def read(self, tree: Any, where: str, sizes: Sizes) -> Any:
        if tree is None or isinstance(tree, str):
            return tree
        try:
            if tree["estimator"] in _ESTIMATORS:
                parameters = {
                    k: tuple(v) if isinstance(v, list) else v for k, v in tree["parameters"].items()
                }
                return getattr(fastspk, tree["estimator"])(**parameters)
        except AttributeError, LookupError, TypeError:
            pass
        raise Malformed(where, f"must be a name or one of fastspk's estimators, not {tree!r:.60}")


def floats(*axes: str) -> Array:
    return Array("float32", *axes)


TEXT = Scalar(str)
FLAG = Scalar(bool)
NUMBER = Scalar(float)
SHARE = Scalar(float, 0)
POSITIVE = Scalar(float, 1e-30)
INDEX = Scalar(int, 0)
COUNT = Scalar(int, 1)
FRAMES = Scalar(int, LEAST_FRAMES)

NETWORK = Record(
    Network,
    input=Record(
        NetworkInput, bands=COUNT, gain=POSITIVE, mean_share=SHARE, loud=NUMBER, margin=Scalar(int, -1)
    ),
    layers=ListOf(
        Record(
            Convolution,
            weights=Array("int8", "channels", "depth"),
            scales=floats("channels"),
            bias=floats("bands", "channels"),
            **dict.fromkeys(["taps", "dilation", "time_stride", "width", "band_stride"], COUNT),
            band_padding=INDEX,
            skip=INDEX,
            skip_scale=NUMBER,
        )
    ),
)
FRONT_END = Record(
    FrontEnd,
    window=floats("samples"),
    filters=floats("bands", "bins"),
    emphasis=floats("bands"),
    detector=Record(
        VadSettings,
        **dict.fromkeys(["groups", "floor_reach", "peak_reach", "silence_reach", "gap", "lag"], COUNT),
        **dict.fromkeys(["silence", "faint", "rumble", "entropy_weight", "least_threshold"], POSITIVE),
        **dict.fromkeys(["peak_share", "least_change", "fade", "clear"], POSITIVE),
    ),
    check=Maybe(
        Record(
            SpeechCheck,
            network=NETWORK,
            weights=floats("units"),
            bias=NUMBER,
            doubt=NUMBER,
            certainty=NUMBER,
            reach=INDEX,
            lenient_reach=INDEX,
            lenient_doubt=NUMBER,
            segment_frames=FRAMES,
        )
    ),
    margin=INDEX,
    loud=NUMBER,
    audible=NUMBER,
    cepstra_share=POSITIVE,
    delta_share=SHARE,
    cepstra_step=COUNT,
)

QUANTISED = Record(Quantised, codes=Array("int8", "rows", "columns"), scales=floats("rows"))
MIXTURE = Record(
    Mixture,
    weights=floats("components"),
    means=floats("components", "dimensions"),
    variances=floats("components", "dimensions"),
)
FRAME_MAP = OneOf(
    linear=Record(LinearMap, mean=floats("inputs"), matrix=floats("inputs", "outputs")),
    kernel=Record(
        KernelMap,
        basis=floats("rows", "inputs"),
        gamma=SHARE,
        coefficients=floats("rows", "outputs"),
        offset=floats("outputs"),
    ),
)
POOLER = OneOf(
    convolutional=Record(Convolutional, network=NETWORK),
    time_delay=Record(
        TimeDelayNetwork,
        layers=ListOf(Record(DenseLayer, weights=floats("inputs", "units"), bias=floats("units"))),
    ),
    supervector=Record(
        Supervector,
        transform=Record(
            FrameTransform,
            features=TEXT,
            mean=floats("dimensions"),
            precision=floats("dimensions"),
            neighbours=FLAG,
            projection=Maybe(FRAME_MAP),
        ),
        mixture=MIXTURE,
        relevance=POSITIVE,
    ),
    encoder=Record(OutsideEncoder),
)
BRANCH = Record(
    Branch,
    first_band=INDEX,
    band_count=COUNT,
    pooler=POOLER,
    mean=floats("columns"),
    axes=QUANTISED,
    gauge=Maybe(Record(Gauge, weights=floats("columns"), bias=NUMBER)),
)

TERMS = ByName(NUMBER)
CALIBRATION = Record(
    Calibration,
    location=TERMS,
    scale=TERMS,
    slope=TERMS,
    offset=TERMS,
    tail_shape=POSITIVE,
    others=TERMS,
    crowding=SHARE,
    least_seconds=POSITIVE,
    usual_seconds=POSITIVE,
    most_seconds=POSITIVE,
)
LINEAR_CLASSIFIER = Record(
    LinearClassifier,
    weights=floats("rows", "dimensions"),
    intercepts=floats("rows"),
    classes=Array("int64", "classes"),
)
SCORER = Record(
    Scorer,
    bandwidth=TEXT,
    weights=ByName(Record(Weight, clean=POSITIVE, noisy=POSITIVE)),
    noisy_contrast=NUMBER,
    clean_contrast=NUMBER,
    segment_frames=FRAMES,
    copy_share=SHARE,
    guard=Maybe(TEXT),
    steady_dimensions=INDEX,
    bare_dimensions=INDEX,
    standardises=FLAG,
    murk_is_narrowness=FLAG,
    excerpts=Maybe(Record(Excerpts, most=FRAMES, whole=FRAMES, share=SHARE, quiet=SHARE, margin=INDEX)),
    space=Record(
        Space,
        centre=floats("dimensions"),
        whitenings=ListOf(Record(Whitening, axes=QUANTISED, cuts=QUANTISED)),
        cohort=QUANTISED,
        nearest=COUNT,
        usual_deviation=POSITIVE,
    ),
    calibration=CALIBRATION,
    adaptation=Maybe(
        Record(
            Adaptation,
            calibration=CALIBRATION,
            full_strength=POSITIVE,
            least_speakers=COUNT,
            half_speakers=COUNT,
            half_segments=COUNT,
            centring=SHARE,
            mean=SHARE,
            between=SHARE,
            within=SHARE,
            rank=COUNT,
        )
    ),
    classifier=Maybe(
        OneOf(
            mixtures=Record(SpeakerMixtures, mixtures=ByName(MIXTURE), relevance=POSITIVE),
            linear=LINEAR_CLASSIFIER,
            shortlist=Record(Shortlist, svm=LINEAR_CLASSIFIER, share=SHARE, least=COUNT),
        )
    ),
)
STAGES = Record(
    Stages,
    front_end=FRONT_END,
    branches=ByName(BRANCH),
    scorers=ByName(SCORER),
    wide_share=POSITIVE,
    ample_seconds=POSITIVE,
)

GALLERY = Record(
    Gallery,
    speakers=ListOf(TEXT),
    voiceprints=ByName(
        Record(
            Voiceprints,
            seconds=floats("speakers"),
            codes=Array("int8", "speakers", "dimensions"),
            scales=floats("speakers"),
            norms=floats("speakers"),
            cohort_means=floats("speakers"),
            cohort_deviations=floats("speakers"),
            steady_shares=floats("speakers"),
            murk=floats("speakers"),
            decoy_likeness=floats("speakers"),
            bare_codes=Array("int8", "speakers", "bare dimensions"),
            bare_scales=floats("speakers"),
            bare_norms=floats("speakers"),
            squared_seconds=floats("speakers"),
            statistics=floats("speakers", "statistics"),
        )
    ),
)
OPTIONS = Record(
    Options,
    features=ListOf(TEXT, tuple),
    projection=NameOrEstimator(),
    classifier=NameOrEstimator(),
    vad=FLAG,
    channel=Maybe(INDEX),
    backend=TEXT,
    random_state=INDEX,
)

FILE = OneOf(
    background=STAGES,
    recognizer=Record(
        SavedRecognizer,
        model=Record(Model, options=OPTIONS, stages=STAGES, gallery=GALLERY, background=Maybe(STAGES)),
        false_accept_rate=POSITIVE,
        encoder=Maybe(
            OneOf(
                callable=Record(EncoderProbe, samples=floats("samples"), vector=floats("dimensions")),
                onnx=Record(EncoderFile, source=TEXT, sha256=TEXT),
            )
        ),
    ),
)
