// The core's kernels with no Python, at the sizes of docs/speed.md and at a tiny one.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <random>
#include <vector>

#include "fastspk/fastspk.hpp"

namespace {

using fastspk::Index;

struct Table {
  Index rows, cols;
  std::vector<float> values;

  Table(Index r, Index c, float mean = 0, float deviation = 1) : rows(r), cols(c), values(r * c) {
    static std::mt19937 generator;
    std::normal_distribution<float> normal;
    for (float& value : values) value = mean + deviation * normal(generator);
  }
  fastspk::Matrix<const float> in() const { return {values.data(), rows, cols}; }
  fastspk::Matrix<float> out() { return {values.data(), rows, cols}; }
  fastspk::Span<const float> in_span() const { return {values.data(), rows * cols}; }
  fastspk::Span<float> out_span() { return {values.data(), rows * cols}; }
};

template <typename Call>
void report(const char* name, Index rows, Index cols, Call call) {
  using Clock = std::chrono::steady_clock;
  std::chrono::duration<double, std::milli> best = std::chrono::hours(1);
  for (int round = 0; round < 15; ++round) {
    const auto start = Clock::now();
    call();
    best = std::min<decltype(best)>(best, Clock::now() - start);
  }
  std::printf("%-18s %5td x %-5td %9.4f ms\n", name, rows, cols, best.count());
}

void time_frames(Index frames, Index basis_rows, Index components) {
  const Table x(frames, 39), basis(basis_rows, 39), means(components, 39), variances(components, 39, 1, 0.1f);
  const Table weights(components, 1, 1.0f / components, 0);
  Table gram(frames, basis_rows), scores(frames, 1);
  report("rbf_gram", frames, basis_rows,
         [&] { fastspk::rbf_gram(x.in(), basis.in(), 1.0 / 39, gram.out()); });
  report("gmm_log_likelihood", frames, components, [&] {
    fastspk::gmm_log_likelihood(x.in(), {weights.in_span(), means.in(), variances.in()}, scores.out_span());
  });
}

void time_gram(Index size, Index wanted) {
  Table x(size, 39), gram(size, size), centred(size, size), values(wanted, 1), vectors(wanted, size);
  // Variances that fall off as those of cepstra do.
  for (Index i = 0; i < size * x.cols; ++i) x.values[i] /= std::sqrt(1.0f + i % x.cols);
  fastspk::rbf_gram(x.in(), x.in(), 0.235, gram.out());
  report("double_center", size, size, [&] { fastspk::double_center(gram.in(), centred.out()); });
  report("top_eigenpairs", wanted, size,
         [&] { fastspk::top_eigenpairs(centred.in(), values.out_span(), vectors.out()); });
}

void time_fobos(Index classes, Index rows) {
  // A constant column keeps most margins clear, as they are once training is under way.
  Table x(rows, 256), weights(classes, 256, 0, 1.0f / 60), stepped(classes, 256);
  std::vector<std::int64_t> labels(rows);
  for (Index i = 0; i < rows; ++i) x.out()[i][0] = 1, labels[i] = i % classes;
  for (Index c = 0; c < classes; ++c) weights.out()[c][0] = -2;
  report("fobos_step", classes, rows, [&] {
    fastspk::fobos_step(weights.in(), x.in(), {labels.data(), rows}, {0.01, 0.01, fastspk::Penalty::l2},
                        stepped.out());
  });
}

}  // namespace

int main() {
  std::printf("SIMD level %s\n", fastspk::simd_level());
  time_frames(20000, 1024, 256);
  time_frames(7, 5, 5);
  time_gram(4096, 39);
  time_gram(1024, 39);
  time_gram(50, 5);
  time_fobos(250, 256);
  time_fobos(5, 7);
}
