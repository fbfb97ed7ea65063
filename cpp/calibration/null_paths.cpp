#include "calibration/null_paths.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

#include "base/interrupt.hpp"
#include "calibration/sampler.hpp"
#include "distance/limit_law.hpp"

namespace steinbound::calibration {
namespace {

// The points of one path so far.
class NullTally {
 public:
  // Cells 8 times as wide as a monitor's put the distance within about 1e-3, which no p-value sees.
  explicit NullTally(Walk walk)
      : law_(walk == Walk::maximum      ? &kHalfNormal
             : walk == Walk::occupation ? &kArcsine
                                        : &kNormal),
        shrink_(walk == Walk::occupation ? 1.0 : 0.125) {}

  void add(double z, double weight) {
    if (std::isnan(z)) return;
    const double place = z * shrink_;
    const int cell = grid::cell_of(place);
    cells_.open(cell, cell)->add({weight, weight * place});
  }

  double wasserstein(double peak, double unit) const {
    std::vector<Cell> cells = cells_.occupied(peak * shrink_);
    if (cells.empty()) return NAN;
    double mass = 0;
    for (const Cell& cell : cells) mass += cell.mass;
    const double stretch = 1 / (shrink_ * unit);
    for (Cell& cell : cells) {
      cell = {cell.left * stretch, cell.right * stretch, cell.mass / mass, cell.centre * stretch};
    }
    return distances_from(*law_, cells).wasserstein.upper;
  }

 private:
  const LimitLaw* law_;
  double shrink_;
  Cells cells_;
};

class Drawer {
 public:
  explicit Drawer(const NullModel& model)
      : model_(model),
        early_(model.early.values, model.early.masses),
        jumps_(model.jumps.values, model.jumps.masses) {}

  // Fills the rows that WalkKernels::walk takes, from the very first.
  void fill(Bits& bits, double* rows) const {
    const std::size_t order = model_.coefficients.size();
    for (std::size_t lane = 0; lane < kGroup; ++lane) {
      const std::size_t start = bits.next() % (model_.past.size() - order + 1);
      for (std::size_t i = 0; i < order; ++i) rows[i * kGroup + lane] = model_.past[start + i];
    }
    rows += order * kGroup;
    Bits local = bits;  // in a register, whatever the stores may alias
    for (std::size_t row = 0; row <= model_.steps.time.size(); ++row, rows += kGroup) {
      const Sampler& sampler = row <= model_.steps.early ? early_ : jumps_;
      const double spread = row ? model_.steps.spread[row - 1] : 1.0;
      for (std::size_t lane = 0; lane < kGroup; lane += 2) {
        const std::uint64_t two = local.next();
        rows[lane] = spread * sampler(static_cast<std::uint32_t>(two));
        rows[lane + 1] = spread * sampler(static_cast<std::uint32_t>(two >> 32));
      }
    }
    bits = local;
  }

 private:
  const NullModel& model_;
  Sampler early_, jumps_;
};

// A step whose point stands for those since the last such step, with their weight.
struct Deposit {
  std::size_t step;
  double weight;
};

// For each stop, the deposits since the one before. Neighbouring points are close, so a thousand
// or so describe a path's measure as well as all of them.
std::vector<std::vector<Deposit>> thinned(std::span<const double> weights,
                                          std::span<const std::size_t> stops) {
  std::vector<std::vector<Deposit>> deposits;
  for (std::size_t step = 0; const std::size_t stop : stops) {
    const double enough = std::accumulate(weights.begin(), weights.begin() + stop, 0.0) / 1024;
    std::vector<Deposit>& chosen = deposits.emplace_back();
    for (double pending = 0; step < stop; ++step) {
      pending += weights[step];
      if (pending > (step + 1 < stop ? enough : 0)) {
        chosen.push_back({step, std::exchange(pending, 0.0)});
      }
    }
  }
  return deposits;
}

}  // namespace

void simulate(const NullModel& model, std::uint64_t seed, std::span<const std::size_t> stops,
              const NullReadings& readings) {
  const NullSteps& steps = model.steps;
  const std::size_t paths = readings.unit.size() / stops.size();
  const std::size_t lead = (model.coefficients.size() + 1) * kGroup;
  std::vector<double> buffer(lead + steps.time.size() * kGroup), lifts(steps.time.size());
  double* const rows = buffer.data() + lead;
  // Only these two walks have a point that is the sum itself, whose peak may pass between steps.
  if (model.walk == Walk::sum || model.walk == Walk::self_normalised) {
    for (std::size_t i = steps.early; i < lifts.size(); ++i) {
      lifts[i] = steps.lift[i] / std::sqrt(steps.time[i]);
    }
  }

  const Drawer drawer(model);
  const std::vector<std::vector<Deposit>> deposits = thinned(steps.weight, stops);
  const std::size_t silent =
      std::ranges::find_if(steps.weight, [](double w) { return w > 0; }) - steps.weight.begin();
  const WalkKernels& kernels = simd::kernels<WalkKernels>();
  Bits bits(seed);
  for (std::size_t first = 0; first < paths; first += kGroup) {
    check_interrupt();
    drawer.fill(bits, buffer.data());
    kernels.walk(model, rows);
    std::vector<NullTally> tallies(std::min(kGroup, paths - first), NullTally(model.walk));
    double peaks[kGroup] = {};
    for (std::size_t stop = 0, from = silent; stop < stops.size(); ++stop) {
      const std::size_t to = std::max(from, stops[stop]);
      kernels.raise_peaks(rows + from * kGroup, std::span(lifts).subspan(from, to - from), peaks);
      from = to;
      for (const auto& [step, weight] : deposits[stop]) {
        const double* z = rows + step * kGroup;
        for (NullTally& tally : tallies) tally.add(*z++, weight);
      }
      for (std::size_t lane = 0; lane < tallies.size(); ++lane) {
        const std::size_t at = stop * paths + first + lane;
        readings.wasserstein[at] = tallies[lane].wasserstein(peaks[lane], readings.unit[at]);
        readings.peak[at] = peaks[lane] / readings.unit[at];
      }
    }
  }
}

}  // namespace steinbound::calibration
