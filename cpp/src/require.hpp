// The argument checks that the public functions share.
#pragma once

#include <stdexcept>
#include <string>

#include "dispatch.hpp"

namespace fastspk {

template <typename T>
const Kernels<T>& kernels() {
  return active_level();
}

inline void require(bool holds, const char* message) {
  if (!holds) throw std::invalid_argument(message);
}

template <typename T>
void require_shape(const char* name, Matrix<T> matrix, Index rows, Index cols) {
  if (matrix.rows == rows && matrix.cols == cols) return;
  const auto shape = [](Index r, Index c) {
    return "(" + std::to_string(r) + ", " + std::to_string(c) + ")";
  };
  throw std::invalid_argument(std::string(name) + " must have shape " + shape(rows, cols) + ", not " +
                              shape(matrix.rows, matrix.cols));
}

template <typename T>
void require_finite(const char* name, Span<const T> values) {
  if (!kernels<T>().all_finite(values))
    throw std::invalid_argument(std::string(name) + " holds NaN or infinity");
}

template <typename T>
void require_finite(const char* name, Matrix<const T> matrix) {
  require_finite(name, Span<const T>{matrix.data, matrix.rows * matrix.cols});
}

inline void require_lengths(Lengths lengths, Index rows, Index least) {
  Index left = rows, s = 0;
  while (s < lengths.size && least <= lengths[s] && lengths[s] <= left) left -= lengths[s++];
  require(s > 0 && s == lengths.size && left == 0, "lengths must add up to the rows, and none be too short");
}

}  // namespace fastspk
