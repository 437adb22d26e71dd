// Views of the caller's memory. The kernels own nothing that outlives a call, and are thread-safe.
// All are templates over float and double, and throw std::invalid_argument on a wrong shape or a NaN.
#pragma once

#include <cstddef>
#include <cstdint>

namespace fastspk {

using Index = std::ptrdiff_t;

template <typename T>
struct Span {
  T* data;
  Index size;

  T& operator[](Index i) const { return data[i]; }
};

// Row-major and contiguous.
template <typename T>
struct Matrix {
  T* data;
  Index rows;
  Index cols;

  T* operator[](Index row) const { return data + row * cols; }
  Matrix slice(Index first, Index count) const { return {data + first * cols, count, cols}; }
};

// The rows of several segments of speech come one after another, and this is how many each has.
using Lengths = Span<const std::int64_t>;

}  // namespace fastspk
