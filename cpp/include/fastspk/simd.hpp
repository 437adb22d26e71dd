#pragma once

namespace fastspk {

// The instruction set in use: "baseline" (SSE2 or NEON), "avx2", "avx512bw" or, with VNNI, "avx512". It is
// the best that the CPU has, unless the environment variable FASTSPK_SIMD names a lower one before the first
// call.
const char* simd_level();

}  // namespace fastspk
