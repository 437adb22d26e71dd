// Forward-backward splitting (FOBOS) for a linear one-vs-rest SVM.
#pragma once

#include <cstdint>

#include "fastspk/view.hpp"

namespace fastspk {

enum class Penalty { l1, l2 };

struct FobosStep {
  double step;
  double alpha;
  Penalty penalty;
};

// A subgradient step on the batch's mean hinge loss, then the penalty's proximal step.
// `weights` and `out` are (classes, dimensions) and may be the same; `labels` are class indices.
template <typename T>
void fobos_step(Matrix<const T> weights, Matrix<const T> x, Span<const std::int64_t> labels, FobosStep step,
                Matrix<T> out);

}  // namespace fastspk
