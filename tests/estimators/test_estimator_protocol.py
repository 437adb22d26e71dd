"""What every estimator owes: scikit-learn's protocol, plain state, and sense on degenerate data."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.datasets import make_circles
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks
from sklearn.utils.estimator_checks import check_estimator

from fastspk.estimators import projections
from fastspk.estimators.mixture import GaussianMixture
from fastspk.estimators.projections import PCA, KernelICA, KernelLDA, KernelPCA, KernelSDA, MultilinearPCA
from fastspk.estimators.svm import FobosSVM

PROJECTIONS = [getattr(projections, name) for name in projections.__all__]
KERNEL_PROJECTIONS = [KernelPCA, KernelICA, KernelLDA, KernelSDA]
ESTIMATORS = [*PROJECTIONS, GaussianMixture, FobosSVM]


def three_classes(dtype=np.float64):
    rng = np.random.default_rng(0)
    y = np.arange(90) % 3
    return (3 * rng.normal(size=(3, 6))[y] + rng.uniform(-2, 2, (90, 6))).astype(dtype), y


def output(estimator, X):
    method = next(m for m in ("transform", "decision_function", "score_samples") if hasattr(estimator, m))
    return getattr(estimator, method)(X)


@pytest.mark.filterwarnings("ignore:.*(does not inherit|Skipping check|did not reach)")
@pytest.mark.parametrize("kind", ESTIMATORS)
def test_scikit_learns_checks_pass(kind):
    check_estimator(kind())


@pytest.mark.filterwarnings("ignore:.*did not reach")
@pytest.mark.parametrize("kind", PROJECTIONS)
@pytest.mark.parametrize(
    "check",
    [
        "check_get_feature_names_out_error",
        "check_transformer_get_feature_names_out",
        "check_transformer_get_feature_names_out_pandas",
        "check_set_output_transform",
        "check_set_output_transform_pandas",
        "check_global_output_transform_pandas",
    ],
)
def test_projections_name_their_columns_and_give_data_frames(kind, check):
    getattr(estimator_checks, check)(kind.__name__, kind())


def test_scikit_learn_and_scipy_stay_unloaded():
    program = """
import sys
import fastspk.estimators.mixture, fastspk.estimators.svm, fastspk.estimators.projections
try:
    fastspk.estimators.projections.PCA().transform([[1.0]])
except ValueError as error:
    print(error)
print(sorted({"sklearn", "scipy"} & set(sys.modules)))
"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert result.stdout.splitlines() == ["this PCA is not fitted yet: call fit first", "[]"]


def test_a_grid_search_over_a_pipeline_finds_the_working_kernel():
    X, y = make_circles(150, noise=0.05, factor=0.4, random_state=0)
    pipeline = make_pipeline(KernelPCA(4), FobosSVM())
    search = GridSearchCV(pipeline, {"kernelpca__gamma": [1e4, 2.0]}, cv=3, error_score="raise").fit(X, y)
    assert search.best_params_ == {"kernelpca__gamma": 2.0}
    assert search.best_score_ > 0.97


def test_parameters_round_trip():
    copy = clone(KernelLDA(3, shrinkage=0.5)).set_params(gamma=2.0)
    assert repr(copy) == "KernelLDA(n_components=3, gamma=2.0, shrinkage=0.5)"
    with pytest.raises(ValueError, match="not 'gama'"):
        copy.set_params(gama=1)


@pytest.mark.parametrize("kind", ESTIMATORS)
def test_the_state_is_plain_and_is_all_that_scoring_needs(kind):
    X, y = three_classes(np.float32)
    fitted = kind().fit(X, y)
    for name, value in vars(fitted).items():
        plain = type(value) in (int, float, str, bool, type(None))
        assert plain or (isinstance(value, np.ndarray) and value.dtype.kind in "fi"), name
    expected = output(fitted, X)
    assert expected.dtype == np.float32
    np.testing.assert_array_equal(output(pickle.loads(pickle.dumps(fitted)), X), expected)
    np.testing.assert_array_equal(output(kind().fit(X, y), X), expected)
    assert output(fitted, X[:0]).shape == (0, *expected.shape[1:])


@pytest.mark.parametrize("kind", [*KERNEL_PROJECTIONS, GaussianMixture, FobosSVM])
def test_the_backends_agree(kind):
    X, y = three_classes()
    compiled, reference = (
        output(kind(backend=name).fit(X, y), X)[..., :2] for name in ("compiled", "reference")
    )
    np.testing.assert_allclose(compiled, reference, atol=1e-5)


DEGENERATE = {
    "duplicate rows": lambda X: X[np.arange(len(X)) % 3],
    "constant column": lambda X: np.column_stack([X, np.full(len(X), 0.1, X.dtype)]),
    "rank one": lambda X: np.outer(X[:, 0], X[0]),
    "wide": lambda X: np.tile(X, 20),
    "tiny": lambda X: X * 1e-12,
    "huge": lambda X: X * 1e12,
}


@pytest.mark.filterwarnings("ignore:.*did not reach", "error::RuntimeWarning")
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("case", DEGENERATE)
@pytest.mark.parametrize("kind", ESTIMATORS)
def test_degenerate_data_gives_finite_output(kind, case, dtype):
    X, y = three_classes(dtype)
    X = DEGENERATE[case](X)
    estimator = kind(max_iter=5) if kind is FobosSVM else kind(8)
    result = output(estimator.fit(X, y), np.vstack([X, 1.5 * X]))
    assert np.isfinite(result).all()
    assert np.ptp(result) > 0


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("kind", ESTIMATORS)
def test_equal_rows_give_finite_output_or_a_clear_error(kind):
    X, y = np.full((30, 4), 0.1), np.arange(30) % 3
    if kind in KERNEL_PROJECTIONS:
        with pytest.raises(ValueError, match="2 distinct rows"):
            kind().fit(X, y)
    else:
        assert np.isfinite(output(kind().fit(X, y), X + 1)).all()


@pytest.mark.parametrize("kind", [KernelLDA, KernelSDA, FobosSVM])
def test_one_class_is_refused(kind):
    with pytest.raises(ValueError, match="at least 2 classes"):
        kind().fit(three_classes()[0], np.zeros(90))


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (PCA(0), "n_components"),
        (PCA(0.5), "n_components"),
        (KernelPCA(gamma=-1), "gamma"),
        (KernelPCA(gamma=1e-30), "too small"),
        (KernelPCA(n_basis=0), "n_basis"),
        (KernelPCA(backend="gpu"), "backend"),
        (KernelICA(max_iter=0), "max_iter"),
        (KernelLDA(shrinkage=2), "shrinkage"),
        (MultilinearPCA(n_rows=4), "n_rows=4"),
        (MultilinearPCA((1, 2, 3)), "pair"),
        (projections.PrincipalFactorAnalysis(communalities="one"), "communalities"),
        (GaussianMixture(91), "minimum of 91"),
        (GaussianMixture(variance_floor=0), "variance_floor"),
        (GaussianMixture(2, weights_init=[1, -1]), "weights_init"),
        (GaussianMixture(2, means_init=np.ones((2, 5))), "means_init"),
        (FobosSVM("l3"), "penalty"),
        (FobosSVM(alpha=0), "alpha"),
        (FobosSVM(learning_rate="fast"), "learning_rate"),
        (FobosSVM(tol=-1), "tol"),
    ],
    ids=repr,
)
def test_a_bad_parameter_is_named(estimator, message):
    with pytest.raises(ValueError, match=message):
        estimator.fit(*three_classes())


@pytest.mark.parametrize(
    "estimator",
    [
        KernelICA(),
        projections.PrincipalFactorAnalysis(),
        MultilinearPCA(1, n_rows=2),
        GaussianMixture(5),
        FobosSVM(),
    ],
    ids=repr,
)
def test_running_out_of_iterations_warns_unless_tol_is_zero(estimator, recwarn):
    estimator.set_params(max_iter=1, tol=0).fit(*three_classes())
    assert not recwarn
    with pytest.warns(UserWarning, match="did not reach tol"):
        estimator.set_params(tol=1e-9).fit(*three_classes())
