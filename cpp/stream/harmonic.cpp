#include "stream/harmonic.hpp"

#include <cmath>
#include <numbers>

#include "base/fork_join.hpp"
#include "base/rows.hpp"

namespace steinbound::stream {
namespace {

double harmonic_number(std::size_t count) {
  const auto n = static_cast<double>(count);
  if (count >= 64) {
    // The Euler-Maclaurin series, whose next term is under 2e-17 from here on.
    const double square = 1 / (n * n);
    const double rest = 1 / (2 * n) - square * (1.0 / 12 - square * (1.0 / 120 - square / 252));
    return std::log(n) + (std::numbers::egamma + rest);
  }
  double sum = 0;
  for (double k = n; k > 0; --k) sum += 1 / k;
  return sum;
}

}  // namespace

void harmonic_weights(std::span<double> out, std::size_t workers) {
  constexpr std::size_t kTask = std::size_t{1} << 18;
  const double scale = 1 / harmonic_number(out.size());
  fork_join(workers, parts_of(out.size(), kTask), [&](std::size_t, std::size_t task) {
    const std::size_t first = task * kTask;
    simd::kernels<HarmonicKernels>().reciprocals(
        scale, static_cast<double>(first + 1),
        out.subspan(first, std::min(kTask, out.size() - first)));
  });
}

}  // namespace steinbound::stream
