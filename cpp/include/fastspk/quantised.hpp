// Products with matrices that are stored in eight bits, and so move a quarter of the memory.
#pragma once

#include <cstdint>

#include "fastspk/view.hpp"

namespace fastspk {

// out[i][j] = scales[j] * (x[i] . codes[j])
template <typename T>
void quantised_product(Matrix<const T> x, Matrix<const std::int8_t> codes, Span<const T> scales,
                       Matrix<T> out);

}  // namespace fastspk
