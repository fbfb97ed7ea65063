#include "distance/exact/grid.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "distance/exact/kernels.hpp"

namespace steinbound::exact {
namespace {

constexpr std::size_t kLargestSubsample = 512;
constexpr double kCellsARoot = 22;
// Grids stay this far below overflow.
constexpr double kReach = 0x1p1018;
constexpr double kLargest = std::numeric_limits<double>::max();

// Draws points at multiples of the golden ratio: positions that cover the input evenly, keep step
// with no short period in it, and do not repeat, which would look like a tie.
class Subsample {
 public:
  Subsample(std::span<const Side, 2> sides, const LineSpan& extent, int depth)
      : sides_(sides), extent_(extent), state_(0x5851f42d4c957f2du * (depth + 1u)) {}

  // Fills the start of `out` with points that the extent owns, and returns that part.
  std::span<double> draw(std::span<double> out) {
    const std::size_t first = sides_[0].size();
    const double total = static_cast<double>(first + sides_[1].size());
    std::size_t found = 0;
    for (std::size_t tries = 32 * out.size(); tries && found < out.size(); --tries) {
      state_ += 0x9e3779b97f4a7c15;
      const double share = static_cast<double>(state_ >> 12) * 0x1p-52;
      const auto at = static_cast<std::size_t>(share * total);
      const bool second = at >= first;
      double converted;
      out[found] = *sides_[second].slice(at - second * first, 1).read_values(&converted);
      found += extent_.owns(out[found]);
    }
    return out.first(found);
  }

 private:
  std::span<const Side, 2> sides_;
  LineSpan extent_;
  std::uint64_t state_;
};

// The cell of a point, counted from the centre.
std::int64_t number_of(const Grid& grid, double x) {
  x = std::clamp(x, grid.lowest, grid.highest);
  if (grid.by_bits) {
    const auto size = std::bit_cast<std::int64_t>(std::abs(x));
    return (x < 0 ? -size : size) >> (52 - grid.bits);
  }
  double steps = std::floor(x * grid.per_step[0] * grid.per_step[1]);
  if (x < 0) steps = std::min(steps, -1.0);
  const double away = steps - grid.centre + 0.5;
  const auto base = static_cast<double>(std::int64_t{1} << grid.bits);
  const std::int64_t cell =
      (std::bit_cast<std::int64_t>(std::abs(away) + base) - std::bit_cast<std::int64_t>(base)) >>
      (52 - grid.bits);
  return away < 0 ? -1 - cell : cell;
}

Grid numbered(Grid grid) {
  grid.first = number_of(grid, grid.lowest);
  grid.plain_cells = static_cast<std::size_t>(number_of(grid, grid.highest) - grid.first + 1);
  return grid;
}

// About `wanted` cells around the shortest span that holds a quarter of the distinct points.
Grid fit(std::span<const double> points, const LineSpan& extent, double wanted) {
  const auto at = [&](std::size_t i) { return std::clamp(points[i], -kReach, kReach); };
  const std::size_t quarter = (points.size() + 2) / 4;
  std::size_t best = 0;
  for (std::size_t i = 1; i + quarter < points.size(); ++i) {
    if (at(i + quarter) - at(i) < at(best + quarter) - at(best)) best = i;
  }
  const double centre = at(best + quarter / 2);
  const double even =
      std::max(3 * (at(best + quarter) - at(best)), std::numeric_limits<double>::denorm_min());
  const double left = std::min(centre - at(0), even * 0x1p30);
  const double right = std::min(at(points.size() - 1) - centre, even * 0x1p30);
  Grid grid{};
  grid.extent = extent;
  grid.lowest = std::max(centre - 2 * left - even / 8, std::min(extent.start, kReach));
  grid.highest = std::min(centre + 2 * right + even / 8, std::max(extent.last, -kReach));
  grid.highest = std::max(grid.highest, grid.lowest);

  const double width = std::ldexp(1.0, std::ilogb(even));
  const double doublings = std::log2((1 + std::abs(centre - grid.lowest) / width) *
                                     (1 + std::abs(grid.highest - centre) / width));
  grid.bits = std::clamp(std::ilogb(1.4 * wanted / std::max(doublings, 0.5)), 0, 16);
  // Counts of steps must stay exact, with a bit to spare for the half.
  const double size = std::max({std::abs(grid.lowest), std::abs(grid.highest), width});
  const int exponent = std::max({std::ilogb(width) - grid.bits, std::ilogb(size) - 49, -1074});
  grid.step = std::ldexp(1.0, exponent);
  grid.per_step[0] = std::ldexp(1.0, std::min(-exponent, 1000));
  grid.per_step[1] = std::ldexp(1.0, std::max(-exponent - 1000, 0));
  grid.centre = std::floor(centre / grid.step);
  return numbered(grid);
}

Grid fit_by_bits(std::span<const double> points, const LineSpan& extent, double wanted) {
  Grid grid{};
  grid.extent = extent;
  grid.by_bits = true;
  grid.lowest = std::clamp(points.front(), -kLargest, kLargest);
  grid.highest = std::clamp(points.back(), -kLargest, kLargest);
  const auto doublings = static_cast<double>(numbered(grid).plain_cells);
  grid.bits = std::clamp(std::ilogb(1.4 * wanted / doublings), 0, 16);
  return numbered(grid);
}

std::size_t cells_met(const Grid& grid, std::span<const double> points) {
  std::size_t met = 1;
  for (std::size_t i = 1; i < points.size(); ++i) {
    met += number_of(grid, points[i]) != number_of(grid, points[i - 1]);
  }
  return met;
}

Grid best_fit(std::span<const double> points, const LineSpan& extent, double wanted) {
  const Grid grid = fit(points, extent, wanted);
  if (grid.lowest <= points.front() && points.back() <= grid.highest) return grid;
  const Grid rival = fit_by_bits(points, extent, wanted);
  return cells_met(rival, points) > cells_met(grid, points) ? rival : grid;
}

// Gives each cell the value that most of its drawn points have, if one has a majority there.
void elect(const Grid& grid, std::span<const double> points, std::span<int> leads, double* pivots) {
  for (const double x : points) {
    const auto cell = static_cast<std::size_t>(number_of(grid, x) - grid.first);
    if (leads[cell] == 0) pivots[cell] = x;
    leads[cell] += pivots[cell] == x ? 1 : -1;
  }
}

void cut_at_pivots(PlacedGrid& placed) {
  const std::size_t cells = placed.grid.plain_cells;
  Scratch<double> edges(3 * cells + 1);
  for (std::size_t cell = 0; cell < cells; ++cell) {
    edges[3 * cell] = placed.edges[cell];
    edges[3 * cell + 1] = placed.pivots[cell];
    edges[3 * cell + 2] = std::nextafter(placed.pivots[cell], placed.edges[cell + 1]);
  }
  edges[3 * cells] = placed.edges[cells];
  placed.edges = std::move(edges);
  placed.grid.pivots = placed.pivots.data();
}

// Infinities take no short cut, since the first pass has to notice them.
void note_ties(Grid& grid, std::span<const double> sorted, std::span<const double> few) {
  const auto tie = [&](double x) {
    const auto cell = static_cast<std::size_t>(number_of(grid, x) - grid.first);
    return Grid::Tie{x, 3 * cell + (x >= grid.pivots[cell]) + (x > grid.pivots[cell])};
  };
  for (const double x : few) {
    if (std::isfinite(x)) grid.common[grid.few++] = tie(x);
  }
  if (sorted.empty()) return;
  const double middle = sorted[sorted.size() / 2];
  const bool most = 5 * std::ranges::count(sorted, middle) > 2 * std::ssize(sorted);
  if (most && std::isfinite(middle) && tie(middle).cell % 3 == 1) grid.dominant = tie(middle);
}

}  // namespace

PlacedGrid place_grid(std::span<const Side, 2> sides, const LineSpan& extent, std::size_t count,
                      int depth, double fineness) {
  const auto& kernels = simd::kernels<PointKernels>();
  Subsample subsample(sides, extent, depth);
  double drawn[kLargestSubsample + kPadding], distinct[kLargestSubsample];
  const std::size_t asked =
      std::clamp<std::size_t>(std::bit_floor(count / 256), 32, kLargestSubsample);
  const std::span<double> points = subsample.draw({drawn, asked});
  kernels.sort(points, drawn, nullptr);
  distinct[0] = std::clamp(0.0, extent.start, extent.last);
  const auto kinds =
      static_cast<std::size_t>(std::unique_copy(points.begin(), points.end(), distinct) - distinct);
  const std::size_t ties = points.size() - kinds;

  // Two samples of one law differ by about sqrt(count) points, and a cell settles if it holds
  // fewer than that. A few repeated values need only be told apart.
  std::size_t lone = 0;
  for (std::size_t i = 0; i < points.size(); ++i) {
    lone += (i == 0 || points[i - 1] < points[i]) &&
            (i + 1 == points.size() || points[i] < points[i + 1]);
  }
  const double size =
      static_cast<double>(count * (lone + 1)) / static_cast<double>(points.size() + 1);
  const double wanted =
      std::max(std::min({fineness * kCellsARoot * std::sqrt(size), size / 8, 0x1p18}),
               ties > kinds ? 16.0 * static_cast<double>(kinds) : 0);

  PlacedGrid placed{best_fit({distinct, std::max<std::size_t>(kinds, 1)}, extent, wanted), {}, {}};
  Grid& grid = placed.grid;
  placed.edges = Scratch<double>(grid.plain_cells + 1);
  kernels.edges(grid, placed.edges.data());
  // Far down, pivots make sure of progress even among neighbouring floats.
  if (ties <= points.size() / 32 && depth < 2) return placed;

  placed.pivots = Scratch<double>(grid.plain_cells + 1);
  std::copy_n(placed.edges.data(), placed.pivots.size(), placed.pivots.data());
  // A pivot at -inf would leave a cell that is finite, yet wider than any float.
  placed.pivots[0] = std::clamp(grid.lowest, extent.start, extent.last);
  std::vector<int> leads(grid.plain_cells);
  elect(grid, points, leads, placed.pivots.data());
  // By the birthday rule, there are about kinds² / (2 ties) common values to meet.
  const std::size_t more = std::min(count / 32, 4 * kinds * kinds / (ties + 1));
  for (std::size_t done = 0; ties && done < more; done += asked) {
    elect(grid, subsample.draw({drawn, asked}), leads, placed.pivots.data());
  }
  cut_at_pivots(placed);
  note_ties(grid, points, {distinct, lone == 0 && kinds <= Grid::kFew ? kinds : 0});
  return placed;
}

}  // namespace steinbound::exact
