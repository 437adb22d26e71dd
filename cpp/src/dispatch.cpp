#include "dispatch.hpp"

#include <algorithm>
#include <cstdlib>
#include <iterator>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#ifdef __x86_64__
#include <cpuid.h>
#endif

namespace fastspk {
namespace {

constexpr std::string_view kNames[] = {"baseline", "avx2", "avx512bw", "avx512"};

#ifdef __x86_64__
// How many levels the CPU has and the system saves the registers of. __builtin_cpu_supports would need a
// part of the compiler's runtime that clang does not link on Windows.
std::size_t x86_levels() {
  const auto has = [](unsigned bits, unsigned wanted) { return (bits & wanted) == wanted; };
  unsigned a, b, c, d, saved;
  if (!__get_cpuid(1, &a, &b, &c, &d) || !has(c, bit_OSXSAVE | bit_AVX | bit_FMA)) return 1;
  __asm__ volatile("xgetbv" : "=a"(saved), "=d"(d) : "c"(0));
  constexpr unsigned kYmmState = 0x06, kZmmState = 0xe6;
  if (!has(saved, kYmmState) || !__get_cpuid_count(7, 0, &a, &b, &c, &d) || !has(b, bit_AVX2)) return 1;
  if (!has(saved, kZmmState) || !has(b, bit_AVX512F | bit_AVX512DQ | bit_AVX512VL | bit_AVX512BW)) return 2;
  return has(c, bit_AVX512VNNI) ? 4 : 3;
}
#endif

// In the order of kNames.
std::vector<const Level*> supported_levels() {
#ifdef __x86_64__
  const Level* levels[] = {&baseline::level, &avx2::level, &avx512bw::level, &avx512::level};
  return {levels, levels + x86_levels()};
#else
  return {&baseline::level};
#endif
}

std::size_t highest_allowed() {
  const char* wanted = std::getenv("FASTSPK_SIMD");
  if (wanted == nullptr || *wanted == '\0') return std::size(kNames) - 1;
  const auto found = std::find(std::begin(kNames), std::end(kNames), wanted);
  if (found == std::end(kNames)) {
    throw std::invalid_argument(std::string("FASTSPK_SIMD must be baseline, avx2, avx512bw or avx512, not ") +
                                wanted);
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
