import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import linprog
from sklearn.svm import SVC, LinearSVC

from fastspk.estimators.svm import FobosSVM

SCHEDULES = ["optimal", "invscaling"]


def embeddings(n_classes, per_class, n_features, noise):
    """Rows of unit length about a random centre for each class."""
    rng = np.random.default_rng(0)
    y = np.arange(n_classes * per_class) % n_classes
    X = rng.normal(size=(n_classes, n_features))[y] + rng.normal(0, noise, (len(y), n_features))
    return X / np.linalg.norm(X, axis=1, keepdims=True), y


def one_vs_rest(y):
    """The signs (problems, n). Two classes make one problem."""
    signs = np.where(y == np.unique(y)[:, None], 1.0, -1.0)
    return signs[1:] if len(signs) == 2 else signs


def l2_objective(model, X, signs, alpha):
    hinge = np.maximum(0, 1 - signs * model.decision_function(X).T).mean(axis=-1)
    return hinge.sum() + alpha / 2 * np.square(model.coef_).sum()


def l1_optimum(X, signs, alpha):
    """A linear programme over w+, w-, the intercept and the slacks."""
    (n, d), signed = X.shape, signs[:, None] * X
    costs = np.concatenate([np.full(2 * d, alpha), [0], np.full(n, 1 / n)])
    margins = sparse.hstack([signed, -signed, signs[:, None], sparse.eye(n)])
    return linprog(
        costs, -margins, -np.ones(n), bounds=[(0, None)] * 2 * d + [(None, None)] + [(0, None)] * n
    )


@pytest.mark.parametrize("schedule", SCHEDULES)
@pytest.mark.parametrize("n_classes", [2, 12])
def test_l2_ends_within_one_percent_of_liblinear(n_classes, schedule):
    X, y = embeddings(n_classes, 60, 16, 1.5)
    ours = FobosSVM(alpha=1 / len(X), fit_intercept=False, learning_rate=schedule).fit(X, y)
    theirs = LinearSVC(loss="hinge", fit_intercept=False, tol=1e-6, max_iter=10**5, random_state=0).fit(X, y)
    assert ours.objective(X, y) == pytest.approx(l2_objective(ours, X, one_vs_rest(y), ours.alpha))
    assert ours.objective(X, y) == pytest.approx(
        l2_objective(theirs, X, one_vs_rest(y), ours.alpha), rel=0.01
    )
    assert not ours.intercept_.any()


@pytest.mark.parametrize("schedule", SCHEDULES)
@pytest.mark.parametrize("n_classes", [2, 12])
def test_l2_with_a_free_intercept_ends_within_one_percent_of_libsvm(n_classes, schedule):
    X, y = embeddings(n_classes, 60, 16, 1.5)
    X = 5 * X + 2
    ours = FobosSVM(learning_rate=schedule).fit(X, y)
    peer = SVC(kernel="linear", C=1 / (ours.alpha_ * len(X)))
    optimum = sum(l2_objective(peer.fit(X, signs), X, signs, ours.alpha_) for signs in one_vs_rest(y))
    assert ours.objective(X, y) == pytest.approx(l2_objective(ours, X, one_vs_rest(y), ours.alpha_))
    assert ours.objective(X, y) == pytest.approx(optimum, rel=0.01)


@pytest.mark.parametrize("schedule", SCHEDULES)
@pytest.mark.parametrize("n_classes", [2, 5])
def test_l1_ends_within_one_percent_of_the_linear_programme(n_classes, schedule):
    X, y = embeddings(n_classes, 100, 16, 1.5)
    X = 5 * X + 2
    ours = FobosSVM("l1", alpha=0.03, learning_rate=schedule).fit(X, y)
    optimum = sum(l1_optimum(X, signs, 0.03).fun for signs in one_vs_rest(y))
    assert ours.objective(X, y) == pytest.approx(optimum, rel=0.01)


def test_l1_gives_exact_zeros_to_most_columns_of_noise():
    X = np.random.default_rng(0).normal(size=(400, 30))
    coef = FobosSVM("l1", alpha=0.05).fit(X, X[:, 0] > X[:, 1]).coef_[0]
    assert coef[0] > 1 and coef[1] < -1
    assert np.count_nonzero(coef[2:]) <= 7


@pytest.mark.parametrize("penalty", ["l2", "l1"])
@pytest.mark.parametrize("scale", [1e-6, 1e6])
def test_the_defaults_ignore_scale_and_offset(penalty, scale):
    X, y = embeddings(4, 30, 8, 1.0)
    moved, model = scale * (X + 10), FobosSVM(penalty, max_iter=10, tol=0)
    expected = model.fit(X, y).decision_function(X)
    np.testing.assert_allclose(model.fit(moved, y).decision_function(moved), expected, atol=1e-6)


def test_partial_fit_on_chunks_nears_the_objective_of_fit():
    X, y = embeddings(5, 120, 16, 1.5)
    names = np.array(list("edcba"))[y]
    whole, streamed = FobosSVM(alpha=2e-3).fit(X, names), FobosSVM(alpha=2e-3)
    for chunk in 30 * np.split(np.arange(600), 4):
        streamed.partial_fit(X[chunk], names[chunk], classes=list("abcde"))
    assert streamed.objective(X, names) == pytest.approx(whole.objective(X, names), rel=0.01)
    np.testing.assert_array_equal(streamed.fit(X, names).coef_, whole.coef_)
    with pytest.raises(ValueError, match="'f', which is not one of the classes"):
        streamed.partial_fit(X[:1], ["f"])
    with pytest.raises(ValueError, match="same as on the first call"):
        streamed.partial_fit(X, names, classes=list("abcdef"))
    with pytest.raises(ValueError, match="must be passed on the first call"):
        FobosSVM().partial_fit(X, names)


def test_a_large_population_is_ranked_nearly_as_well_as_by_the_nearest_mean():
    # For spherical classes of one size the nearest mean is close to the best rule there is.
    X, y = embeddings(300, 35, 64, 1.8)
    (train, test), (known, truth) = np.split(X.astype(np.float32), [9000]), np.split(y, [9000])
    means = np.stack([train[known == label].mean(axis=0) for label in range(300)])
    nearest = (test @ means.T - np.square(means).sum(axis=1) / 2).argmax(axis=1)
    model = FobosSVM(max_iter=8, tol=0).fit(train, known)
    assert model.score(test, truth) > np.mean(nearest == truth) - 0.05
    assert (model.shortlist(test, 20) == truth[:, None]).any(axis=1).mean() > 0.97


@pytest.mark.parametrize(("n_classes", "k"), [(6, 1), (6, 3), (6, 10), (2, 2)])
def test_the_shortlist_is_the_labels_in_order_of_score(n_classes, k):
    X, y = embeddings(n_classes, 20, 8, 1.0)
    model = FobosSVM().fit(X, 10 * y)
    scores = model.decision_function(X)
    scores = np.column_stack([-scores, scores]) if n_classes == 2 else scores
    np.testing.assert_array_equal(model.shortlist(X, k), 10 * np.argsort(-scores)[:, :k])
