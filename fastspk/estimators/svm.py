"""A linear one-vs-rest support vector machine, trained by forward-backward splitting (FOBOS)."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastspk.common import kernel_arguments
from fastspk.common.backends import kernels_for
from fastspk.common.batching import blocks
from fastspk.common.checks import choice, count, number, stopping_rule
from fastspk.common.types import Floats, Integers
from fastspk.estimators.base import Estimator, encode_labels, label_vector, training_rows
from fastspk.estimators.projections.projection import column_means, project

# Training sees centred rows of unit mean square length, so the constants below hold at any scale.
# They were set for the fewest passes to the optimum, on problems of 3 to 250 classes.

# The column that carries the intercept. Smaller, the intercept lags behind the weights; larger, it jitters.
_INTERCEPT_COLUMN = 0.3
# The longest move of a class in one step. When many negatives cross a margin together, a full step
# would throw that class far out, and its few positives would take many passes to bring it back.
_LONGEST_MOVE = 1.0
# For each schedule, (rate, power): a row's step is eta0 / (1 + rate * eta0 * curvature * rows seen)^power.
_SCHEDULES = {"optimal": (1.4, 1.0), "invscaling": (25.0, 0.5)}
# About the length of a class's weights under L1, which sets how fast its steps may fall.
_USUAL_L1_LENGTH = 16.0
# Iterate t weighs about t^this in the average, so that the early, poor ones fade.
_AVERAGING_POWER = 6
# Batches are as large as they can be without costing passes.
_BATCHES_PER_PASS = 32
_SMALLEST_BATCH = 8
_LARGEST_BATCH = 1024
# Before this many steps the objective wanders, and a pause in its fall means nothing.
_FEWEST_STEPS = 512
# Shares of a class's largest weight below which the average of sparse iterates may be just noise.
_PRUNING_LEVELS = (1e-3, 1e-2, 1e-1)
# Rows whose temporaries stay in the cache.
_CACHED_ROWS = 256


class FobosSVM(Estimator):
    """Minimises, for each class against the rest, the mean hinge loss + alpha * penalty(coef).

    Args:
        penalty: "l2" for |w|^2 / 2 or "l1" for the sum of |w|. The intercept is not penalised.
        alpha: The penalty's weight. By default it follows the size and scale of the data; for "l2"
            on centred rows of unit length it is 1 / rows, which is liblinear's C = 1.
        fit_intercept: Whether to fit one.
        learning_rate: Steps fall as 1 / t for "optimal" and as 1 / sqrt(t) for "invscaling".
        eta0: The first step for each row, in units where the rows' mean square length is 1.
        max_iter: The most passes over the data.
        tol: Stop when the objective's fall suggests that it is within this share of the optimum.
            0 runs all passes.
        random_state: The seed that shuffles the rows.
        backend: "compiled" or "reference".

    Attributes:
        classes_: (classes,), sorted.
        coef_: (classes, features), or (1, features) for two classes.
        intercept_: (classes,), or (1,).
        alpha_: The penalty's weight, as used.
        mean_, scale_: The centre (features,) and root mean square length that training takes out.
        n_iter_: The passes of the last call.
        t_, n_steps_: The rows and the batches seen, over all passes.
    """

    _kind = "classifier"
    _needs_labels = True
    coef_: Floats
    intercept_: Floats

    def __init__(
        self,
        penalty: str = "l2",
        *,
        alpha: float | None = None,
        fit_intercept: bool = True,
        learning_rate: str = "optimal",
        eta0: float = 1.0,
        max_iter: int = 1000,
        tol: float = 5e-3,
        random_state: int | None = 0,
        backend: str = "compiled",
    ) -> None:
        self.penalty = penalty
        self.alpha = alpha
        self.fit_intercept = fit_intercept
        self.learning_rate = learning_rate
        self.eta0 = eta0
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.backend = backend

    def fit(self, X: ArrayLike, y: ArrayLike) -> FobosSVM:
        """Train from scratch on `X` (n, features) and the labels `y` (n,)."""
        X = training_rows(X)
        classes, labels = encode_labels(label_vector(y, len(X)))
        max_iter, tol = stopping_rule(self.max_iter, self.tol)
        self._start(X, classes)
        (rows, labels) = self._shuffled(X, labels)
        average = self._normalised_weights()
        iterate = average.copy()
        power = _SCHEDULES[self.learning_rate][1]
        objectives: dict[int, float] = {}
        for passes in range(1, max_iter + 1):
            self.n_iter_ = passes
            iterate = self._pass(rows, labels, iterate, average)
            # The objective costs as much as a pass, so look only after 2, 3, 4, 6, 8, 12, 16... of them.
            if tol and passes > 1 and passes // (passes & -passes) in (1, 3):
                objectives[passes] = now = float(self._objectives(rows, labels, average).sum())
                # The gap to the optimum shrinks as the steps do, so its last fall tells what is left.
                gap = abs(objectives.get(passes // 2, math.inf) - now) / (2**power - 1)
                if gap <= tol * now and self.n_steps_ >= _FEWEST_STEPS:
                    break
        else:
            self._warn_unconverged(max_iter, tol)
        if self.penalty == "l1":
            self._prune(rows, labels, average)
        self._publish(average)
        return self

    def partial_fit(self, X: ArrayLike, y: ArrayLike, classes: ArrayLike | None = None) -> FobosSVM:
        """One more pass, over these rows only.

        The first call needs all the `classes`, and its rows fix the scale and the default `alpha`.
        """
        X = training_rows(X)
        if not self.__sklearn_is_fitted__():
            if classes is None:
                raise ValueError("classes must be passed on the first call to partial_fit")
            self._start(X, encode_labels(np.asarray(classes))[0])
        elif classes is not None and not np.array_equal(np.unique(np.asarray(classes)), self.classes_):
            raise ValueError("classes must be the same as on the first call")
        rows, labels = self._shuffled(self._rows(X), self._indices(y, len(X)))
        average = self._normalised_weights()
        self.iterate_: Floats = self._pass(rows, labels, getattr(self, "iterate_", average.copy()), average)
        self.n_iter_ = 1
        self._publish(average)
        return self

    def decision_function(self, X: ArrayLike) -> Floats:
        """Scores (n, classes); for two classes (n,), positive for the second."""
        scores = project(self._rows(X, any_order=True), np.zeros_like(self.mean_), self.coef_.T)
        scores += self.intercept_
        return scores[:, 0] if len(self.coef_) == 1 else scores

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The best class (n,) for each row."""
        return self.shortlist(X, 1)[:, 0]

    def shortlist(self, X: ArrayLike, k: int) -> NDArray[Any]:
        """The labels (n, k) of each row's `k` best classes, best first; all of them if there are fewer."""
        X = self._finite_rows(X)
        k = min(count("k", k), len(self.classes_))
        best = [_top(_each_class(self._scores(block).T).T, k) for block in blocks(X)]
        return self.classes_[np.concatenate(best)]

    def score(self, X: ArrayLike, y: ArrayLike) -> float:
        """The share of rows that `predict` gets right."""
        predicted = self.predict(X)
        return float(np.mean(predicted == label_vector(y, len(predicted))))

    def objective(self, X: ArrayLike, y: ArrayLike) -> float:
        """Mean hinge loss + alpha_ * penalty, summed over the rows of `coef_`."""
        X = self._rows(training_rows(X))
        rows = self._normalised(X, np.arange(len(X)))
        objectives = self._objectives(rows, self._indices(y, len(rows)), self._normalised_weights())
        return float(objectives[-len(self.coef_) :].sum())

    def _start(self, X: Floats, classes: NDArray[Any]) -> None:
        choice("penalty", self.penalty, kernel_arguments.PENALTIES)
        choice("learning_rate", self.learning_rate, _SCHEDULES)
        number("eta0", self.eta0)
        mean = (column_means(X) * bool(self.fit_intercept)).astype(X.dtype)
        squares = sum(float(np.vdot(centred := block - mean, centred)) for block in blocks(X, _CACHED_ROWS))
        scale = math.sqrt(squares / len(X)) or 1.0
        default = (scale**2 if self.penalty == "l2" else scale / math.sqrt(X.shape[1])) / len(X)
        self.alpha_ = number("alpha", default if self.alpha is None else self.alpha)
        self.classes_ = classes
        self.mean_ = mean
        self.scale_ = scale
        self.coef_ = np.zeros((len(classes) if len(classes) > 2 else 1, X.shape[1]), X.dtype)
        # With no weights yet, the best intercept puts the rest, who outnumber the class, on the margin.
        self.intercept_ = np.full(
            len(self.coef_), -1 if self.fit_intercept and len(classes) > 2 else 0, X.dtype
        )
        self.t_ = 0
        self.n_steps_ = 0
        self.n_features_in_ = X.shape[1]
        vars(self).pop("iterate_", None)

    def _normalised(self, X: Floats, order: Integers) -> Floats:
        """Some rows as training sees them, with the intercept's column last."""
        rows = np.empty((len(order), X.shape[1] + 1), self.coef_.dtype)
        for block, chosen in zip(blocks(rows, _CACHED_ROWS), blocks(order, _CACHED_ROWS), strict=True):
            np.subtract(X.take(chosen, axis=0), self.mean_, out=block[:, :-1])
            block[:, -1] = _INTERCEPT_COLUMN * self.scale_ if self.fit_intercept else 0
            block /= self.scale_
        return rows

    def _generator(self) -> np.random.Generator:
        return np.random.default_rng(None if self.random_state is None else (self.random_state, self.t_))

    def _shuffled(self, X: Floats, labels: Integers) -> tuple[Floats, Integers]:
        """Normalised rows in random order. To draw each batch anew would cost a third as much as its step."""
        order = self._generator().permutation(len(X))
        return self._normalised(X, order), labels[order]

    def _normalised_weights(self) -> Floats:
        """The model as weights (classes, features + 1) for normalised rows. `_publish` is the inverse."""
        intercept = (self.intercept_ + self.coef_ @ self.mean_) / _INTERCEPT_COLUMN
        return _each_class(np.column_stack([self.coef_ * self.scale_, intercept]))

    def _publish(self, weights: Floats) -> None:
        weights = weights[-len(self.coef_) :]
        self.coef_ = weights[:, :-1] / self.scale_
        self.intercept_ = weights[:, -1] * _INTERCEPT_COLUMN - self.coef_ @ self.mean_

    def _pass(self, rows: Floats, labels: Integers, iterate: Floats, average: Floats) -> Floats:
        """Step through shuffled rows. Returns the new iterate, and updates `average` in place."""
        fobos_step = kernels_for(self.backend).fobos_step
        (rate, power) = _SCHEDULES[self.learning_rate]
        l2 = self.penalty == "l2"
        alpha = self.alpha_ / self.scale_ ** (2 if l2 else 1)
        # L1 has no curvature. It pulls on weights of the usual size as an L2 penalty of this one would.
        curvature = alpha if l2 else alpha * math.sqrt(self.n_features_in_) / _USUAL_L1_LENGTH
        size = min(max(len(rows) // _BATCHES_PER_PASS, _SMALLEST_BATCH), _LARGEST_BATCH)
        for batch in _batches(len(rows), size, self._generator()):
            self.t_ = self.t_ + batch.stop - batch.start
            self.n_steps_ = self.n_steps_ + 1
            step = (
                (batch.stop - batch.start) * self.eta0 / (1 + rate * self.eta0 * curvature * self.t_) ** power
            )
            moved = fobos_step(
                iterate, rows[batch], labels[batch], step=step, alpha=alpha, penalty=self.penalty
            )
            # Give the intercept back what the penalty took from it.
            moved[:, -1] += step * alpha * (moved[:, -1] if l2 else np.sign(moved[:, -1]))
            iterate = _within_reach(iterate, moved)
            average += (_AVERAGING_POWER + 1) / (_AVERAGING_POWER + self.n_steps_) * (iterate - average)
        return iterate

    def _prune(self, rows: Floats, labels: Integers, weights: Floats) -> None:
        """Averaging blurs L1's zeros. Restore them in place, as far as no class's objective rises."""
        lowest = self._objectives(rows, labels, weights)
        sizes = np.abs(weights[:, :-1])
        for level in _PRUNING_LEVELS:
            pruned = weights.copy()
            pruned[:, :-1][sizes < level * sizes.max(axis=1, keepdims=True)] = 0
            objectives = self._objectives(rows, labels, pruned)
            better = objectives <= lowest
            weights[better] = pruned[better]
            lowest[better] = objectives[better]

    def _objectives(self, rows: Floats, labels: Integers, weights: Floats) -> Floats:
        """Each class's objective, which normalising leaves as it is."""
        hinge = np.zeros(len(weights))
        for block, own in zip(blocks(rows), blocks(labels), strict=True):
            scores = block @ weights.T
            scores[np.arange(len(block)), own] *= -1
            scores += 1
            hinge += np.maximum(scores, 0, out=scores).sum(axis=0)
        coef = weights[:, :-1] / self.scale_
        penalties = np.square(coef) / 2 if self.penalty == "l2" else np.abs(coef)
        return hinge / len(rows) + self.alpha_ * penalties.sum(axis=1, dtype=np.float64)

    def _scores(self, X: Floats) -> Floats:
        scores = X @ self.coef_.T.astype(X.dtype, copy=False)
        scores += self.intercept_
        return scores

    def _indices(self, y: ArrayLike, n_rows: int) -> Integers:
        y = label_vector(y, n_rows)
        unknown = ~np.isin(y, self.classes_)
        if unknown.any():
            raise ValueError(f"y holds {y[unknown].tolist()[0]!r}, which is not one of the classes")
        return np.searchsorted(self.classes_, y)


def _each_class(rows: Floats) -> Floats:
    """A row for each class, where two classes share one: the first is the second's opposite."""
    return np.vstack([-rows, rows]) if len(rows) == 1 else rows


def _batches(rows: int, size: int, rng: np.random.Generator) -> list[slice]:
    """Runs of rows in random order, cut at other places each time."""
    edges = sorted({0, *range(int(rng.integers(size)), rows, size), rows})
    return [slice(edges[i], edges[i + 1]) for i in rng.permutation(len(edges) - 1)]


def _within_reach(start: Floats, end: Floats) -> Floats:
    """`end`, with each row drawn back in place to within the longest move of `start`."""
    moves = end - start
    if np.vdot(moves, moves) <= _LONGEST_MOVE**2:
        return end
    lengths = np.sqrt(np.vecdot(moves, moves))
    far = np.flatnonzero(lengths > _LONGEST_MOVE)
    end[far] = start[far] + moves[far] * (_LONGEST_MOVE / lengths[far, None])
    return end


def _top(scores: Floats, k: int) -> Integers:
    """The columns (n, k) of each row's `k` largest scores, largest first."""
    if k == 1:
        return scores.argmax(axis=1, keepdims=True)
    columns = np.argpartition(scores, -k, axis=1)[:, -k:]
    return np.take_along_axis(
        columns, np.argsort(-np.take_along_axis(scores, columns, axis=1), axis=1), axis=1
    )
