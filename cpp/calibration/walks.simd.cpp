// The monitor's paths again, for steps that may span many values, with one path in each lane.
// Over a step of one value each is the monitor's own recurrence.
#include <limits>
#include <numbers>

#include "calibration/null_paths.hpp"
#include "simd/batch.hpp"

namespace steinbound::calibration {
namespace {

using simd::Batch;

struct Step {
  double time, length, lift;
};

Batch per_root(Batch top, Batch squares) {
  return xsimd::select(squares > 0.0, top / xsimd::sqrt(squares),
                       Batch(std::numeric_limits<double>::quiet_NaN()));
}

// Σ of a term over the step's values, if it moves evenly from `before` to `now`.
Batch over_step(Batch before, Batch now, double length) {
  return before * ((length - 1) / 2) + now * ((length + 1) / 2);
}

// Replaces each draw by point(draw, step, the number of the step).
template <class Point>
XSIMD_INLINE void trace(const NullSteps& steps, double* rows, Point point) {
  double before = 0;
  for (std::size_t i = 0; i < steps.time.size(); ++i, rows += kGroup) {
    const Step step{steps.time[i], steps.time[i] - before, steps.lift[i]};
    point(Batch::load_unaligned(rows), step, i).store_unaligned(rows);
    before = step.time;
  }
}

void autoregress(const NullModel& model, double* rows) {
  double* const end = rows + model.steps.early * kGroup;
  for (double* row = rows - kGroup; row != end; row += kGroup) {
    Batch x = Batch::load_unaligned(row);
    // The oldest first, so that only the last addition waits for the row before.
    for (std::size_t lag = model.coefficients.size(); lag > 0; --lag) {
      x += model.coefficients[lag - 1] * Batch::load_unaligned(row - lag * kGroup);
    }
    x.store_unaligned(row);
  }
}

// e_j = (x_{j+1} - the mean of x_1..x_j) √(j / (j + 1)). These are uncorrelated with the variance
// of x, so the jumps need no change.
void centre_on_running_mean(const NullSteps& steps, double* rows) {
  const Batch origin = Batch::load_unaligned(rows - kGroup);
  Batch sum(0.0);
  for (std::size_t i = 0; i < steps.early; ++i, rows += kGroup) {
    const double j = steps.time[i];
    const Batch deviation = Batch::load_unaligned(rows) - origin;
    ((deviation * j - sum) * (1 / std::sqrt(j * (j + 1)))).store_unaligned(rows);
    sum += deviation;
  }
}

void walk_lanes(const NullModel& model, double* rows) {
  const NullSteps& steps = model.steps;
  if (!model.coefficients.empty()) autoregress(model, rows);
  if (model.estimates_mean) centre_on_running_mean(steps, rows);

  Batch sum(0.0), squares(0.0), total(0.0), last(0.0);
  // Over a jump the squares add up to their expectation.
  const auto add_square = [&](Batch e, std::size_t i) {
    squares += i < steps.early ? e * e : Batch(steps.spread[i] * steps.spread[i]);
  };
  switch (model.walk) {
    case Walk::sum:
      return trace(steps, rows, [&](Batch e, Step step, std::size_t) {
        return (sum += e) * (1 / std::sqrt(step.time));
      });
    case Walk::self_normalised:
      return trace(steps, rows, [&](Batch e, Step, std::size_t i) {
        add_square(e, i);
        return per_root(sum += e, squares);
      });
    case Walk::maximum:
      return trace(steps, rows, [&](Batch e, Step step, std::size_t) {
        total = xsimd::max(total, (sum += e) + step.lift);
        return total * (1 / std::sqrt(step.time));
      });
    case Walk::occupation:
      return trace(steps, rows, [&](Batch e, Step step, std::size_t) {
        // A lattice walk's return to 0 must not count by the luck of its rounding.
        const Batch positive = xsimd::select((sum += e) > 1e-7, Batch(1.0), Batch(0.0));
        total += over_step(last, positive, step.length);
        last = positive;
        return total / step.time;
      });
    case Walk::area:
      return trace(steps, rows, [&](Batch e, Step step, std::size_t) {
        total += over_step(sum, sum + e, step.length);
        sum += e;
        return total * (std::numbers::sqrt3 / (step.time * std::sqrt(step.time)));
      });
    case Walk::product:
      return trace(steps, rows, [&](Batch x, Step step, std::size_t i) {
        const Batch e = i < steps.early ? x - 1.0 : x;
        add_square(e, i);
        // A normal jump, unlike the positive values that it stands for, could pass below 0.
        sum = i < steps.early ? sum + x : xsimd::max(sum + step.length + e, sum * 0.5);
        const Batch logarithm = xsimd::log(sum / step.time);
        total += over_step(last, logarithm, step.length);
        last = logarithm;
        return per_root(total, 2.0 * squares);
      });
  }
}

void walk(const NullModel& model, double* rows) {
  static_assert(kGroup % simd::kLanes == 0);
  for (std::size_t lane = 0; lane < kGroup; lane += simd::kLanes) walk_lanes(model, rows + lane);
}

void raise_peaks(const double* rows, std::span<const double> lifts, double* peaks) {
  for (std::size_t lane = 0; lane < kGroup; lane += simd::kLanes) {
    Batch peak = Batch::load_unaligned(peaks + lane);
    for (const double* z = rows + lane; const double lift : lifts) {
      const Batch size = xsimd::abs(Batch::load_unaligned(z)) + lift;
      peak = xsimd::select(size > peak, size, peak);  // passes over NaN
      z += kGroup;
    }
    peak.store_unaligned(peaks + lane);
  }
}

}  // namespace

STEINBOUND_KERNELS(WalkKernels, walk, raise_peaks);

}  // namespace steinbound::calibration
