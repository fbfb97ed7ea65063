#include "calibration/null_paths.hpp"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "calibration/sampler.hpp"
#include "distance/limit_law.hpp"

namespace steinbound::calibration {
namespace {

// The points of one path so far.
class Tally {
 public:
  // Cells 8 times as wide as a monitor's put the distance within about 1e-3, which no p-value sees.
  explicit Tally(Walk walk)
      : law_(walk == Walk::maximum      ? &kHalfNormal
             : walk == Walk::occupation ? &kArcsine
                                        : &kNormal),
        shrink_(walk == Walk::occupation ? 1.0 : 0.125) {}

  void add(double z, double weight, double lift) {
    if (std::isnan(z)) return;
    peak_ = std::max(peak_, std::abs(z) + lift);
    const double place = z * shrink_;
    const int cell = grid::cell_of(place);
    cells_.open(cell, cell)->add({weight, weight * place});
  }

  double peak(double unit) const { return peak_ / unit; }

  double wasserstein(double unit) const {
    std::vector<Cell> cells = cells_.occupied(peak_ * shrink_);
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
  double peak_ = 0;
};

class Drawer {
 public:
  explicit Drawer(const Model& model)
      : model_(model),
        early_(model.early.values, model.early.masses),
        jumps_(model.jumps.values, model.jumps.masses) {}

  // Fills one path's column of the rows that WalkKernels::walk takes, from the very first.
  void fill(Bits bits, double* column) const {
    const auto put = [&](double value) { *std::exchange(column, column + kGroup) = value; };
    const std::size_t order = model_.coefficients.size();
    const std::size_t start = below(model_.past.size() - order + 1, bits.next());
    for (const double value : model_.past.subspan(start, order)) put(value);
    put(early_(bits.next()));
    const Steps& steps = model_.steps;
    for (const double spread : steps.spread.first(steps.early)) put(spread * early_(bits.next()));
    for (const double spread : steps.spread.subspan(steps.early)) put(spread * jumps_(bits.next()));
  }

 private:
  const Model& model_;
  Sampler early_, jumps_;
};

}  // namespace

void simulate(const Model& model, std::uint64_t seed, std::span<const std::size_t> stops,
              const Readings& readings) {
  const Steps& steps = model.steps;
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
  const auto walk = simd::kernels<WalkKernels>().walk;
  Bits seeds(seed);
  for (std::size_t first = 0; first < paths; first += kGroup) {
    for (std::size_t lane = 0; lane < kGroup; ++lane)
      drawer.fill(Bits(seeds.next()), &buffer[lane]);
    walk(model, rows);
    std::vector<Tally> tallies(std::min(kGroup, paths - first), Tally(model.walk));
    std::size_t step = 0;
    for (std::size_t stop = 0; stop < stops.size(); ++stop) {
      for (; step < stops[stop]; ++step) {
        if (steps.weight[step] == 0) continue;
        const double* z = rows + step * kGroup;
        for (Tally& tally : tallies) tally.add(*z++, steps.weight[step], lifts[step]);
      }
      std::size_t at = stop * paths + first;
      for (const Tally& tally : tallies) {
        readings.wasserstein[at] = tally.wasserstein(readings.unit[at]);
        readings.peak[at] = tally.peak(readings.unit[at]);
        ++at;
      }
    }
  }
}

}  // namespace steinbound::calibration
