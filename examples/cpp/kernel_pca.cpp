// Kernel PCA of two rings, one inside the other: the first component tells them apart.
#include <cmath>
#include <cstdio>
#include <fastspk/fastspk.hpp>
#include <vector>

int main() {
  constexpr fastspk::Index n = 400;
  std::vector<float> points(2 * n), gram(n * n), component(n);
  for (fastspk::Index i = 0; i < n; ++i) {
    const float radius = i % 2 ? 3.0f : 0.3f;
    points[2 * i] = radius * std::cos(static_cast<float>(i));
    points[2 * i + 1] = radius * std::sin(static_cast<float>(i));
  }

  float value = 0;
  const fastspk::Matrix<const float> x{points.data(), n, 2};
  fastspk::rbf_gram<float>(x, x, 0.5, {gram.data(), n, n});
  fastspk::double_center<float>({gram.data(), n, n}, {gram.data(), n, n});
  fastspk::top_eigenpairs<float>({gram.data(), n, n}, {&value, 1}, {component.data(), 1, n});

  int misplaced = 0;
  for (fastspk::Index i = 0; i < n; ++i) misplaced += (component[i] * component[0] > 0) != (i % 2 == 0);
  std::printf("eigenvalue %.1f, %d points misplaced, SIMD level %s\n", value, misplaced,
              fastspk::simd_level());
  return misplaced != 0;
}
