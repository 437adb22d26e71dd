// Products with matrices that are stored in eight bits, and so move a quarter of the memory.
#pragma once

#include <cstdint>

#include "fastspk/view.hpp"

namespace fastspk {

// The longest rows whose sums stay within 32 bits.
inline constexpr Index kMaxQuantisedColumns = 1 << 17;

// out[i][j] = scales[j] * (x[i] . codes[j]). For float, the error is about 1e-5 of the two rows' lengths.
template <typename T>
void quantised_product(Matrix<const T> x, Matrix<const std::int8_t> codes, Span<const T> scales,
                       Matrix<T> out);

}  // namespace fastspk
