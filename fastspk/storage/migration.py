"""From the tree of format version 1 to that of version 2.

Version 1 stored objects by class and attribute name, and left many numbers to the code. They are written out
here as release 0.1.0 had them, and must never follow today's defaults.
"""

from typing import Any

import numpy as np

from fastspk.frontend.spectrum import band_edges, triangular_filters

type Tree = dict[str, Any]

# The first band and the number of bands.
_BANDS = {"wide": (0, 80), "narrow": (4, 51)}
_RELEVANCE = 4.0
_CALIBRATION_FIELDS = ("location", "scale", "drift", "slope", "offset", "length_offset")
_BACKGROUND_CALIBRATIONS = {
    "wide": (1.1, 1.77, 0.3, 1.9, -3.7, 0.4),
    "narrow": (1.0, 1.5, 0.3, 1.6, -2.5, 0.0),
}
_ADAPTED_TAILS = {"wide": {"location": -3.4, "scale": 2.5}, "narrow": {"location": -2.8, "scale": 2.0}}


def migrated(tree: Tree) -> Tree:
    """Raises LookupError, TypeError or the like for a tree that version 1 could not have written."""
    if tree["class"] == "Background":
        return {"kind": "background"} | _background(tree)
    model = tree["model"]
    recipe = model["recipe"]
    options = {
        "features": recipe["features"]["tuple"],
        "projection": _option(recipe["projection"]),
        "classifier": _option(recipe["classifier"]),
        "vad": bool(recipe["vad"]),
        "channel": recipe["channel"],
        "backend": recipe["backend"],
        "random_state": recipe["seed"],
    }
    voiceprints = {band: _voiceprints(each) for band, each in model["gallery"]["voiceprints"].items()}
    gallery = {"speakers": model["gallery"]["speakers"], "voiceprints": voiceprints}
    return {
        "kind": "recognizer",
        "model": {
            "options": options,
            "stages": _stages(model["bands"]),
            "gallery": gallery,
            "background": None,
        },
        "false_accept_rate": tree["false_accept_rate"],
        "encoder": None
        if tree["probe"] is None
        else {"kind": "callable", "samples": tree["probe"], "vector": tree["probe_vector"]},
    }


def _floats(tree: Tree, **names: str) -> Tree:
    """Some arrays of an object, under their new names."""
    return {new: tree[old].astype(np.float32, copy=False) for new, old in names.items()}


def _option(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    parameters = {
        name: item["tuple"] if isinstance(item, dict) else item
        for name, item in value.items()
        if name != "class" and not name.endswith("_")
    }
    return {"estimator": value["class"], "parameters": parameters}


def _background(tree: Tree) -> Tree:
    calibrations = {
        band: dict(zip(_CALIBRATION_FIELDS, values, strict=True))
        for band, values in _BACKGROUND_CALIBRATIONS.items()
    }
    stages = _stages(
        {
            band: {
                "embedder": tree["embedders"][band],
                "space": tree["spaces"][band],
                "calibration": calibration,
            }
            for band, calibration in calibrations.items()
        }
    )
    for band, scorer in stages["scorers"].items():
        scorer["adaptation"] = {
            "calibration": _calibration(calibrations[band] | _ADAPTED_TAILS[band]),
            "full_strength": 0.7,
            "least_speakers": 16,
            "half_speakers": 20,
            "half_segments": 2000,
            "centring": 1.0,
            "mean": 0.0,
            "between": 0.15,
            "within": 1.6,
            "rank": 192,
        }
    return stages


def _stages(bands: Tree) -> Tree:
    branches, scorers = {}, {}
    for band, (first, count) in _BANDS.items():
        weights = {}
        for branch in bands[band]["embedder"]["branches"]:
            name = f"{band} {_branch_name(branch['pooler'])}"
            weights[name] = {"clean": branch["weight"], "noisy": branch["noisy_weight"]}
            branches[name] = {
                "first_band": first,
                "band_count": count,
                "pooler": _pooler(branch["pooler"]),
                **_floats(branch, mean="mean"),
                "axes": _quantised(branch["axes"]),
                "gauge": None,
            }
        scorers[band] = {
            "bandwidth": band,
            "weights": weights,
            "noisy_contrast": 7.0,
            "clean_contrast": 14.0,
            "segment_frames": 300,
            "copy_share": 0.4,
            "adaptation": None,
            "guard": None,
            "steady_dimensions": 0,
            "bare_dimensions": 0,
            "standardises": True,
            "murk_is_narrowness": False,
            "excerpts": None,
            "space": _space(bands[band]["space"]),
            "calibration": _calibration(bands[band]["calibration"]),
            "classifier": _classifier(bands[band].get("classifier"), band),
        }
    return {
        "front_end": _front_end(),
        "branches": branches,
        "scorers": scorers,
        "wide_share": 0.6,
        "ample_seconds": 20.0,
    }


def _front_end() -> Tree:
    edges = band_edges(40.0, 7500.0, 80, 1400.0)
    detector = {
        "groups": 16,
        "floor_reach": 160,
        "peak_reach": 1000,
        "silence": 1e-9,
        "silence_reach": 6,
        "faint": 2e-6,
        "rumble": 1.6,
        "entropy_weight": 2.5,
        "least_threshold": 4.0,
        "peak_share": 0.3,
        "gap": 15,
        "least_change": 0.16,
        "lag": 6,
        "fade": 2.5,
        "clear": 44.0,
    }
    return {
        "window": np.hanning(412)[1:-1].astype(np.float32),
        "filters": triangular_filters(edges),
        "emphasis": (1 + 0.97**2 - 2 * 0.97 * np.cos(2 * np.pi * edges[1:-1] / 16000)).astype(np.float32),
        "detector": detector,
        "check": None,
        "margin": 25,
        "loud": 0.25,
        "audible": 0.1,
        "cepstra_share": 0.65,
        "delta_share": 0.3,
        "cepstra_step": 2,
    }


def _branch_name(pooler: Tree) -> str:
    if pooler["class"] != "View":
        return {"FrameNetwork": "network", "OutsideEncoder": "encoder"}[pooler["class"]]
    transform = pooler["transform"]
    return f"projected {transform['kind']}" if transform["projection"] else transform["kind"]


def _pooler(pooler: Tree) -> Tree:
    if pooler["class"] == "OutsideEncoder":
        return {"kind": "encoder"}
    if pooler["class"] == "FrameNetwork":
        layers = [dict(zip(("weights", "bias"), layer["tuple"], strict=True)) for layer in pooler["layers"]]
        return {
            "kind": "time_delay",
            "layers": [_floats(each, weights="weights", bias="bias") for each in layers],
        }
    old = pooler["transform"]
    transform = _floats(old, mean="mean", precision="precision") | {
        "features": old["kind"],
        "neighbours": old["neighbours"],
        "projection": old["projection"] and _frame_map(old["projection"]),
    }
    return {
        "kind": "supervector",
        "transform": transform,
        "mixture": _mixture(pooler),
        "relevance": _RELEVANCE,
    }


def _mixture(view: Tree) -> Tree:
    return _floats(view["mixture"], weights="weights_", means="means_", variances="variances_")


def _frame_map(estimator: Tree) -> Tree:
    match estimator["class"]:
        case "PCA":
            matrix = estimator["components_"].T
        case "PrincipalFactorAnalysis":
            matrix = estimator["coefficients_"]
        case "MultilinearPCA":
            matrix = np.kron(estimator["row_components_"], estimator["column_components_"]).T
        case _:
            arrays = _floats(estimator, basis="basis_", coefficients="coefficients_", offset="offset_")
            return {"kind": "kernel", "gamma": estimator["gamma_"]} | arrays
    mean = estimator["mean_"].ravel().astype(np.float32)
    return {"kind": "linear", "mean": mean, "matrix": np.ascontiguousarray(matrix, np.float32)}


def _quantised(matrix: Tree) -> Tree:
    return {"codes": matrix["codes"]} | _floats(matrix, scales="scales")


def _space(space: Tree) -> Tree:
    return _floats(space, centre="centre") | {
        "whitenings": [
            {part: _quantised(each[part]) for part in ("axes", "cuts")} for each in space["dampings"]
        ],
        "cohort": _quantised(space["cohort"]),
        "nearest": 200,
        "usual_deviation": 0.05,
    }


def _calibration(old: Tree) -> Tree:
    # Version 1's slope was of the depth in the impostors' tail, and not of the score.
    slope = old["slope"] / old["scale"]
    return {
        "location": {"constant": old["location"], "length": old["drift"]},
        "scale": {"constant": old["scale"]},
        "slope": {"constant": slope},
        "offset": {
            "constant": old["offset"] - slope * old["location"],
            "length": old["length_offset"] - slope * old["drift"],
        },
        "tail_shape": 0.8,
        "crowding": 1.0,
        "others": {"constant": 0.0},
        "least_seconds": 0.5,
        "usual_seconds": 3.0,
        "most_seconds": 12.0,
    }


def _classifier(old: Tree | None, band: str) -> Tree | None:
    if old is None:
        return None
    if old["class"] == "SpeakerMixtures":
        mixtures = {f"{band} {_branch_name(view)}": _mixture(view) for view in old["views"]}
        return {"kind": "mixtures", "mixtures": mixtures, "relevance": _RELEVANCE}
    svm = old["svm" if old["class"] == "Shortlist" else "estimator"]
    linear = _floats(svm, weights="coef_", intercepts="intercept_") | {
        "classes": svm["classes_"].astype(np.int64)
    }
    if old["class"] == "Shortlist":
        return {"kind": "shortlist", "svm": linear, "share": 0.05, "least": 10}
    return {"kind": "linear"} | linear


def _voiceprints(old: Tree) -> Tree:
    same = {name: name for name in ("seconds", "scales", "cohort_means", "cohort_deviations", "statistics")}
    zeros = np.zeros(len(old["seconds"]), np.float32)
    return _floats(old, norms="lengths", **same) | {
        "codes": old["codes"],
        "bare_codes": np.zeros((len(zeros), 0), np.int8),
        **dict.fromkeys(["murk", "decoy_likeness", "steady_shares"], zeros),
        **dict.fromkeys(["bare_scales", "bare_norms", "squared_seconds"], zeros),
    }
