#include "dispatch.hpp"

#include <algorithm>
#include <cstdlib>
#include <iterator>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace fastspk {
namespace {

constexpr std::string_view kNames[] = {"baseline", "avx2", "avx512"};

// In the order of kNames. The built-in also asks whether the system saves the wider registers.
std::vector<const Level*> supported_levels() {
  std::vector<const Level*> levels{&baseline::level};
#ifdef __x86_64__
  __builtin_cpu_init();
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    levels.push_back(&avx2::level);
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512vnni")) {
      levels.push_back(&avx512::level);
    }
  }
#endif
  return levels;
}

std::size_t highest_allowed() {
  const char* wanted = std::getenv("FASTSPK_SIMD");
  if (wanted == nullptr || *wanted == '\0') return std::size(kNames) - 1;
  const auto found = std::find(std::begin(kNames), std::end(kNames), wanted);
  if (found == std::end(kNames)) {
    throw std::invalid_argument(std::string("FASTSPK_SIMD must be baseline, avx2 or avx512, not ") + wanted);
  }
  return found - std::begin(kNames);
}

std::size_t active_index() {
  static const std::size_t index = std::min(highest_allowed(), supported_levels().size() - 1);
  return index;
}

}  // namespace

const char* simd_level() {
  return kNames[active_index()].data();
}

const Level& active_level() {
  static const Level& level = *supported_levels()[active_index()];
  return level;
}

}  // namespace fastspk
