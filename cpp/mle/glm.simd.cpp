#include "mle/glm.hpp"

#include "base/interrupt.hpp"
#include "base/sum.hpp"
#include "simd/batch.hpp"

namespace steinbound::mle {
namespace {

using simd::Batch;
using simd::kLanes;

constexpr std::size_t kRows = 512;

// Some rows of the data. A load past the last of them gives 0, and a row of zeros adds nothing.
struct DesignRows {
  std::size_t first;
  std::size_t size;

  XSIMD_INLINE Batch load(const double* column, std::size_t i) const {
    if (i + kLanes <= size) [[likely]]
      return Batch::load_unaligned(column + first + i);
    alignas(64) double last[kLanes] = {};
    for (std::size_t lane = 0; i + lane < size; ++lane) last[lane] = column[first + i + lane];
    return Batch::load_aligned(last);
  }

  // Adds to out[k] the product of `factors` and each of Count columns that are `stride` apart.
  template <std::size_t Count>
  void add_dots(const Batch* factors, const double* columns, std::size_t stride,
                double* out) const {
    Batch sums[Count];
    for (Batch& sum : sums) sum = 0.0;
    for (std::size_t i = 0; i < size; i += kLanes, ++factors) {
      for (std::size_t k = 0; k < Count; ++k) {
        sums[k] = xsimd::fma(*factors, load(columns + k * stride, i), sums[k]);
      }
    }
    for (std::size_t k = 0; k < Count; ++k) out[k] += xsimd::reduce_add(sums[k]);
  }

  void add_dots(const Batch* factors, const Regression& data, std::size_t count,
                double* out) const {
    const std::size_t n = data.y.size();
    std::size_t k = 0;
    for (; k + 4 <= count; k += 4) add_dots<4>(factors, &data.columns[k * n], n, out + k);
    for (; k < count; ++k) add_dots<1>(factors, &data.columns[k * n], n, out + k);
  }
};

// One row's log-likelihood, and its first and negated second derivatives in η.
struct Terms {
  Batch value, slope, weight;
};

// All in terms of the rarer outcome, whose probability would round to 0 as 1 - p.
XSIMD_INLINE Terms logistic(Batch eta, Batch y, Batch trials) {
  const Batch odds = xsimd::exp(-xsimd::abs(eta));
  const Batch rare = odds / (1.0 + odds);
  const Batch expected = trials * rare;
  const auto likely = eta > Batch(0.0);
  const Batch against = xsimd::select(likely, y - trials, y);
  return {against * eta - trials * xsimd::log1p(odds),
          against + xsimd::select(likely, expected, -expected), expected * (1.0 - rare)};
}

XSIMD_INLINE Terms poisson(Batch eta, Batch y, Batch exposure) {
  const Batch expected = exposure * xsimd::exp(eta);
  return {y * eta - expected, y - expected, expected};
}

double evaluate(const Regression& data, std::span<const double> position, double* gradient,
                double* information) {
  const std::size_t n = data.y.size(), d = position.size();
  Sum<Batch> value;
  Batch slopes[kRows / kLanes], weights[kRows / kLanes], weighted[kRows / kLanes];
  for (std::size_t first = 0; first < n; first += kRows) {
    if (first % (16 * kRows) == 15 * kRows) check_interrupt();
    const DesignRows rows{first, n - first < kRows ? n - first : kRows};
    for (std::size_t i = 0; i < rows.size; i += kLanes) {
      Batch eta(0.0);
      for (std::size_t k = 0; k < d; ++k) {
        eta = xsimd::fma(rows.load(&data.columns[k * n], i), Batch(position[k]), eta);
      }
      const Batch y = rows.load(data.y.data(), i), trials = rows.load(data.trials.data(), i);
      const Terms terms = data.logistic ? logistic(eta, y, trials) : poisson(eta, y, trials);
      value.add(terms.value);
      slopes[i / kLanes] = terms.slope;
      weights[i / kLanes] = terms.weight;
    }
    rows.add_dots(slopes, data, d, gradient);
    for (std::size_t k = 0; information && k < d; ++k) {
      for (std::size_t i = 0; i < rows.size; i += kLanes) {
        weighted[i / kLanes] = weights[i / kLanes] * rows.load(&data.columns[k * n], i);
      }
      rows.add_dots(weighted, data, k + 1, information + k * d);
    }
  }
  return xsimd::reduce_add(value.value());
}

}  // namespace

STEINBOUND_KERNELS(GlmKernels, evaluate);

}  // namespace steinbound::mle
