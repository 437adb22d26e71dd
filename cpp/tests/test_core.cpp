// The core against textbook loops. Buffers have their exact sizes, so that a sanitizer sees any overrun.
#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdio>
#include <memory>
#include <random>
#include <stdexcept>
#include <vector>

#include "fastspk/fastspk.hpp"

namespace {

using fastspk::Index;

constexpr double kPi = 3.14159265358979323846;
// For the products that round floats to 16 bits.
constexpr double kRoundedTolerance = 5e-3;
std::mt19937 generator;
int failures = 0;

Index random_size(Index most) {
  return 1 + generator() % most;
}

template <typename T>
struct Table {
  Index rows, cols;
  std::vector<T> values;

  Table(Index r, Index c, double low = -1, double high = 1) : rows(r), cols(c), values(r * c) {
    for (T& value : values) value = static_cast<T>(std::uniform_real_distribution<>(low, high)(generator));
  }
  double operator()(Index i, Index j) const { return values[i * cols + j]; }
  fastspk::Matrix<const T> in() const { return {values.data(), rows, cols}; }
  fastspk::Matrix<T> out() { return {values.data(), rows, cols}; }
  fastspk::Span<const T> in_span() const { return {values.data(), rows * cols}; }
  fastspk::Span<T> out_span() { return {values.data(), rows * cols}; }
};

template <typename Term>
auto sum(Index count, Term term) {
  decltype(term(0)) total = 0;
  for (Index i = 0; i < count; ++i) total += term(i);
  return total;
}

template <typename T, typename Actual, typename Expected>
void expect_table(const char* what, const Table<Actual>& actual, Expected expected, double single = 1e-4) {
  const double tolerance = sizeof(T) == 4 ? single : 1e-11;
  for (Index i = 0; i < actual.rows; ++i) {
    for (Index j = 0; j < actual.cols; ++j) {
      const double wanted = expected(i, j);
      if (std::abs(actual(i, j) - wanted) <= tolerance * (1 + std::abs(wanted))) continue;
      std::printf("%s[%td][%td] is %g, not %g\n", what, i, j, actual(i, j), wanted);
      ++failures;
      return;
    }
  }
}

template <typename Error, typename Call>
void expect_throw(const char* what, Call call) {
  try {
    call();
  } catch (const Error&) {
    return;
  }
  std::printf("%s did not throw\n", what);
  ++failures;
}

template <typename T>
void test_rbf() {
  const Table<T> x(random_size(140), random_size(40)), y(random_size(140), x.cols),
      c(y.rows, random_size(20));
  Table<T> gram(x.rows, y.rows), projected(x.rows, c.cols);
  fastspk::rbf_gram(x.in(), y.in(), 0.1, gram.out());
  fastspk::rbf_project(x.in(), y.in(), c.in(), 0.1, projected.out());
  expect_table<T>("gram", gram, [&](Index i, Index j) {
    return std::exp(-0.1 * sum(x.cols, [&](Index d) { return std::pow(x(i, d) - y(j, d), 2); }));
  });
  expect_table<T>("projection", projected, [&](Index i, Index k) {
    return sum(y.rows, [&](Index j) { return gram(i, j) * c(j, k); });
  });
}

template <typename T>
void test_centering_in_place() {
  const Index n = random_size(80);
  const Table<T> k(n, n);
  Table<T> centred = k;
  fastspk::double_center(centred.in(), centred.out());
  const double mean = sum(n * n, [&](Index i) { return k(0, i); }) / (n * n);
  expect_table<T>("centred", centred, [&](Index i, Index j) {
    return k(i, j) - sum(n, [&](Index m) { return k(i, m) + k(m, j); }) / n + mean;
  });
}

// The second difference has eigenvalues 2 + 2 cos(j pi / (n + 1)), which crowd at the top.
template <typename T>
Table<T> second_difference(Index n) {
  Table<T> a(n, n, 0, 0);
  for (Index i = 0; i < n; ++i) a.out()[i][i] = 2;
  for (Index i = 1; i < n; ++i) a.out()[i][i - 1] = a.out()[i - 1][i] = -1;
  return a;
}

template <typename T>
void test_eigenpairs() {
  const Index n = random_size(150), k = random_size(std::min<Index>(n, 9));
  const Table<T> a = second_difference<T>(n);
  Table<T> values(k, 1), vectors(k, n);
  fastspk::top_eigenpairs(a.in(), values.out_span(), vectors.out());
  expect_table<T>("values", values,
                  [&](Index j, Index) { return 2 + 2 * std::cos((j + 1) * kPi / (n + 1)); });
  expect_table<T>("vectors", vectors, [&](Index j, Index i) {
    const double length = sum(n, [&](Index m) { return vectors(j, m) * vectors(j, m); });
    return sum(n, [&](Index m) { return a(i, m) * vectors(j, m); }) / values(j, 0) * length;
  });
}

template <typename T>
void test_fobos() {
  Table<T> w(random_size(20), random_size(40)), x(random_size(140), w.cols), stepped(w.rows, w.cols);
  // Eighths multiply exactly, so no margin depends on rounding.
  for (auto* table : {&w, &x}) {
    for (T& value : table->values) value = std::round(8 * value) / 8;
  }
  std::vector<std::int64_t> labels(x.rows);
  for (auto& label : labels) label = generator() % w.rows;
  fastspk::fobos_step(w.in(), x.in(), {labels.data(), x.rows}, {0.5, 2, fastspk::Penalty::l2}, stepped.out());
  expect_table<T>("weights", stepped, [&](Index c, Index d) {
    const double descent = sum(x.rows, [&](Index i) {
      const double sign = labels[i] == c ? 1 : -1;
      return sign * sum(w.cols, [&](Index e) { return w(c, e) * x(i, e); }) < 1 ? sign * x(i, d) : 0;
    });
    return (w(c, d) + 0.5 * descent / x.rows) / 2;
  });
}

template <typename T>
void test_gmm() {
  const Table<T> x(random_size(140), random_size(30)), means(random_size(20), x.cols);
  const Table<T> variances(means.rows, x.cols, 0.5, 2), weights(means.rows, 1, 0.1, 1);
  const fastspk::Mixture<T> mixture{weights.in_span(), means.in(), variances.in()};
  Table<T> likelihoods(x.rows, 1), posteriors(x.rows, means.rows);
  Table<double> counts(means.rows, 1), first(means.rows, x.cols), second(means.rows, x.cols);
  fastspk::gmm_log_likelihood(x.in(), mixture, likelihoods.out_span());
  fastspk::gmm_posteriors(x.in(), mixture, posteriors.out());
  fastspk::gmm_statistics(x.in(), mixture, {counts.out_span(), first.out(), second.out()});

  const auto joint = [&](Index i, Index k) {
    return weights(k, 0) * std::exp(-0.5 * sum(x.cols, [&](Index d) {
             return std::pow(x(i, d) - means(k, d), 2) / variances(k, d) +
                    std::log(2 * kPi * variances(k, d));
           }));
  };
  const auto moment = [&](int power) {
    return [&, power](Index k, Index d) {
      return sum(x.rows, [&](Index i) { return posteriors(i, k) * std::pow(x(i, d) - means(k, d), power); });
    };
  };
  expect_table<T>("likelihoods", likelihoods, [&](Index i, Index) {
    return std::log(sum(means.rows, [&](Index k) { return joint(i, k); }));
  });
  expect_table<T>("posteriors", posteriors,
                  [&](Index i, Index k) { return joint(i, k) / std::exp(likelihoods(i, 0)); });
  expect_table<T>("counts", counts, moment(0));
  expect_table<T>("first", first, moment(1));
  expect_table<T>("second", second, moment(2));

  Table<T> supervector(means.rows, x.cols);
  const std::int64_t rows = x.rows;
  fastspk::gmm_supervector<T>(x.in(), {&rows, 1}, mixture, 4,
                              {supervector.values.data(), 1, means.rows * x.cols});
  const auto shift = [&](Index k, Index d) {
    return first(k, d) / (counts(k, 0) + 4) * std::sqrt(weights(k, 0) / variances(k, d));
  };
  const double length = std::sqrt(
      sum(means.rows * x.cols, [&](Index i) { return std::pow(shift(i / x.cols, i % x.cols), 2); }));
  expect_table<T>("supervector", supervector, [&](Index k, Index d) { return shift(k, d) / length; });
}

template <typename T>
void test_band_power() {
  const Index size = 16 << random_size(2), hop = random_size(50), frames = random_size(40);
  const Table<T> window(1, random_size(size)), samples(1, window.cols + hop * (frames - 1));
  const Table<T> filters(random_size(20), size / 2 + 1, 0, 1);
  Table<T> power(frames, filters.rows);
  fastspk::band_power(samples.in_span(), window.in_span(), hop, filters.in(), power.out());
  std::vector<double> bins(frames * filters.cols);
  for (Index i = 0; i < frames * filters.cols; ++i) {
    bins[i] = std::norm(sum(window.cols, [&](Index n) {
      return window(0, n) * samples(0, i / filters.cols * hop + n) *
             std::polar(1.0, -2 * kPi * (i % filters.cols) * n / size);
    }));
  }
  expect_table<T>("power", power, [&](Index t, Index band) {
    return sum(filters.cols, [&](Index bin) { return filters(band, bin) * bins[t * filters.cols + bin]; });
  });
}

template <typename T>
void test_quantised_product() {
  const Table<T> x(random_size(random_size(140)), random_size(300)), scales(random_size(100), 1, 0, 0.01);
  const Table<std::int8_t> codes(scales.rows, x.cols, -127, 127);
  Table<T> product(x.rows, codes.rows);
  fastspk::quantised_product(x.in(), codes.in(), scales.in_span(), product.out());
  expect_table<T>(
      "product", product,
      [&](Index i, Index j) {
        return scales(j, 0) * sum(x.cols, [&](Index d) { return x(i, d) * codes(j, d); });
      },
      kRoundedTolerance);
}

// One loud frame between faint ones: its logs come out about their own mean, and the slope at it is 0.
template <typename T>
void test_cepstra() {
  const Index frames = 4 + random_size(15), bands = random_size(40);
  Table<T> power(frames, bands, 1e-3, 1e-3), gains(1, bands, 0.5, 2), logs = power, loudness(frames, 1);
  std::fill_n(power.out()[2], bands, T(1));
  const std::int64_t length = frames;
  T contrast;
  fastspk::log_spectra(power.in(), {&length, 1}, gains.in_span(), 0.25, logs.out(), loudness.out_span(),
                       {&contrast, 1});
  const double floor = 1e-7 *
                       sum(frames * bands, [&](Index i) { return power(0, i) * gains(0, i % bands); }) /
                       (frames * bands);
  const auto log_at = [&](Index t, Index b) { return std::log(power(t, b) * gains(0, b) + floor); };
  expect_table<T>("loudness", loudness, [](Index t, Index) { return t == 2; });
  expect_table<T>("logs", logs, [&](Index t, Index b) {
    return log_at(t, b) - sum(bands, [&](Index c) { return log_at(2, c); }) / bands;
  });

  const Table<T> transform(bands, random_size(30));
  const std::int64_t chosen[] = {2};
  Table<T> cepstra(1, transform.cols + random_size(transform.cols));
  fastspk::cepstra(logs.in(), {&length, 1}, {chosen, 1}, transform.in(), cepstra.out());
  expect_table<T>("cepstra", cepstra, [&](Index, Index k) {
    return k < transform.cols ? sum(bands, [&](Index b) { return logs(2, b) * transform(b, k); }) : 0;
  });
}

// With steady spectra and weights that average, every unit passes on half of the level.
template <typename T>
void test_network() {
  const Index frames = 24 + random_size(240), bands = random_size(20), units = 16 * random_size(5);
  const auto averaging = [&](Index inputs) { return Table<T>(inputs, units, 1.0 / inputs, 1.0 / inputs); };
  const Table<T> spectra(frames, bands, 3, 3), bias(1, units, 0, 0);
  const Table<T> first = averaging(4 * bands), second = averaging(3 * units), third = averaging(units);
  const auto loud = std::make_unique<bool[]>(frames);
  for (Index t = 0; t < frames; ++t) loud[t] = t == 0 || t == 12 || generator() % 2;
  const std::int64_t lengths[] = {12, frames - 12};
  Table<T> pooled(2, 2 * units);
  fastspk::network_pool<T>(
      spectra.in(), {lengths, 2}, {loud.get(), frames},
      {{{first.in(), bias.in_span()}, {second.in(), bias.in_span()}, {third.in(), bias.in_span()}}},
      pooled.out());
  expect_table<T>(
      "pooled", pooled, [&](Index, Index u) { return u < units ? 1.5 : std::sqrt(2.25 + 1e-4); },
      kRoundedTolerance);
}

// Two layers of three taps. With steady spectra, an output counts the taps that do not reach past an end.
void test_convolutions() {
  const Index frames = 1 + random_size(90), bands = random_size(40), channels = 16 * random_size(7);
  const Table<std::int8_t> first(channels, 3, 1, 1), second(channels, 3 * channels, 1, 1);
  const Table<float> ones(1, channels, 1, 1), shares(1, channels, 1.0 / channels, 1.0 / channels);
  const Table<float> first_bias(bands, channels, -3 * 64, -3 * 64), second_bias(bands, channels, 0, 0);
  const fastspk::ConvolutionalNetwork network(
      {bands, 1, 0, 0, -1}, {{first.in(), ones.in_span(), first_bias.in(), 3, 1, 1, 1, 0, 1, 0, 0},
                             {second.in(), shares.in_span(), second_bias.in(), 3, 1, 1, 1, 0, 1, 1, 2}});
  const Table<float> spectra(frames, bands, 1, 1), loudness(1, frames, 1, 1);
  const std::int64_t lengths[] = {frames};
  const auto hidden = [&](Index t) { return t < 0 || t >= frames ? 0 : t == 0 || t == frames - 1 ? 2 : 3; };
  const auto output = [&](Index t, Index) { return hidden(t - 1) + 3 * hidden(t) + hidden(t + 1); };
  Table<std::uint8_t> codes(frames, network.units(), 0, 0);
  network.apply(spectra.in(), {lengths, 1}, loudness.in_span(), codes.out());
  expect_table<float>("activations", codes, output);
  Table<float> pooled(1, 2 * network.units());
  network.pool(spectra.in(), {lengths, 1}, loudness.in_span(), pooled.out());
  const double mean = sum(frames, [&](Index t) { return 1.0 * output(t, 0); }) / frames;
  const double variance = sum(frames, [&](Index t) { return std::pow(output(t, 0) - mean, 2); }) / frames;
  expect_table<float>("moments", pooled,
                      [&](Index, Index u) { return u < network.units() ? mean : std::sqrt(variance); });
}

template <typename T>
void test_all() {
  for (int draw = 0; draw < 10; ++draw) {
    test_rbf<T>();
    test_centering_in_place<T>();
    test_eigenpairs<T>();
    test_fobos<T>();
    test_gmm<T>();
    test_band_power<T>();
    test_cepstra<T>();
    test_network<T>();
    test_quantised_product<T>();
  }
  const Table<T> a = second_difference<T>(300);
  Table<T> values(3, 1), vectors(3, 300);
  expect_throw<fastspk::ConvergenceError>("Lanczos with no restarts", [&] {
    fastspk::top_eigenpairs(a.in(), values.out_span(), vectors.out(), 0);
  });
  expect_throw<std::invalid_argument>("a wrong shape",
                                      [&] { fastspk::rbf_gram(a.in(), a.in(), 1, vectors.out()); });
}

}  // namespace

int main() {
  test_all<float>();
  test_all<double>();
  for (int draw = 0; draw < 20; ++draw) test_convolutions();
  std::printf("%d failures at level %s\n", failures, fastspk::simd_level());
  return failures != 0;
}
