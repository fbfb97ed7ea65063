#include "stein/bounds.hpp"

#include <cmath>
#include <utility>

#include "base/interrupt.hpp"
#include "stein/discrete_law.hpp"

namespace steinbound::stein {
namespace {

// Terms are summed plainly in runs of this many, which costs that many roundings and no more.
constexpr std::size_t kRun = 64;

struct SumOfRuns {
  Sum<> earlier;
  double run = 0;

  void add(double term) { run += term; }
  double value() const { return earlier.high + (earlier.low + run); }
};

void end_runs_at(std::size_t turn, auto&... sums) {
  if (turn % kRun == 0) [[unlikely]] {
    (sums.earlier.add(std::exchange(sums.run, 0)), ...);
    check_interrupt_at(turn + kRun - 1);
  }
}

DiscreteLaw law_of(std::span<const double> x, std::span<const double> p) {
  return {{Values::of(x), Values::of(p)}, 1};
}

// ∫ |F - F*| over the gaps on one side of the mean, summed inward from that side's end, where both
// CDFs are small and so neither cancels. `side` is -1 on the left and 1 on the right.
double zero_bias_area(std::span<const double> x, std::span<const double> p, const DiscreteLaw& law,
                      std::ptrdiff_t side) {
  // More than the relative rounding error of the mass, the variance and the sums.
  constexpr double kSlack = 1e-13;
  const double per_mass = 1 / law.mass(), per_variance = 1 / law.variance();
  SumOfRuns mass, moment, biased_mass, area;
  for (std::ptrdiff_t gaps = std::ssize(x) - 1, k = side < 0 ? 0 : gaps; gaps--; k -= side) {
    const double here = law.mean().from(x[k]), next = law.mean().from(x[k - side]);
    if ((here + next < 0) != (side < 0)) break;
    const double weight = (p.empty() ? 1.0 : p[k]) * per_mass;
    const double width = std::abs(x[k] - x[k - side]);
    mass.add(weight);
    moment.add(weight * std::abs(here));
    // Across the gap F is level, and F* climbs at the rate E[|Y - μ|; Y beyond the gap] / σ².
    const double rise = moment.value() * width * per_variance;
    const double start = biased_mass.value() - mass.value(), end = start + rise;
    biased_mass.add(rise);
    const double twice =
        start < 0 && end > 0 ? start * (start / rise) + end * (end / rise) : std::abs(start + end);
    area.add(width * (twice / 2 + kSlack * (mass.value() + biased_mass.value())));
    end_runs_at(k, mass, moment, biased_mass, area);
  }
  return area.value();
}

}  // namespace

double zero_bias_bound(std::span<const double> x, std::span<const double> p) {
  const DiscreteLaw law = law_of(x, p);
  if (law.variance() == 0) return 0;
  return 2 * (zero_bias_area(x, p, law, -1) + zero_bias_area(x, p, law, 1));
}

Decomposition decompose(std::span<const double> x, std::span<const double> p, Graph f) {
  const DiscreteLaw law = law_of(x, p);
  const double variance = law.variance(), per_mass = 1 / law.mass();
  SumOfRuns on_kernel, on_steps, misfit, travel;
  const auto share = [&](std::size_t k) { return (p.empty() ? 1.0 : p[k]) * per_mass; };
  // `moment` is p τ at point k. τ itself may overflow where p is tiny.
  const auto visit = [&](std::size_t k, double moment) {
    const double weight = share(k);
    const double step = k ? x[k] - x[k - 1] : 0.0;
    const double chord = step == 0 ? f.tangents[k] : (f.heights[k] - f.heights[k - 1]) / step;
    const double mismatch = weight * variance + moment * step;
    on_kernel.add(chord * mismatch);
    on_steps.add(weight * (f.tangents[k] - chord));
    misfit.add(std::abs(mismatch));
    travel.add(weight * std::abs(step));
    end_runs_at(k, on_kernel, on_steps, misfit, travel);
  };
  const auto term = [&](std::size_t k) { return share(k) * law.mean().from(x[k]); };
  // Each half of the mass is summed from its own end, so that neither tail cancels.
  SumOfRuns left, right;
  std::size_t middle = 0;
  for (double passed = 0; passed < 0.5 && middle < x.size(); passed += share(middle++)) {
    visit(middle, left.value());
    left.add(term(middle));
    end_runs_at(middle, left);
  }
  for (std::size_t k = x.size(); k-- > middle;) {
    right.add(term(k));
    visit(k, -right.value());
    end_runs_at(k, right);
  }
  return {on_kernel.value(), variance * on_steps.value(), misfit.value(), travel.value(), variance};
}

}  // namespace steinbound::stein
