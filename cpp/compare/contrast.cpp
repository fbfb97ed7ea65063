#include "compare/contrast.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "distance/overlay.hpp"

namespace steinbound::compare {
namespace {

// The outline gains a point when either CDF has risen by this much.
constexpr double kOutlineStep = 1.0 / 64;

// The mean, the standard deviation and the kurtosis, with each cell's mass at its own mean.
std::tuple<double, double, double> moments_of(const CellArrays& cells, double count) {
  // Counted from the first cell, a constant has no spread at all. In this unit no square overflows.
  const double size = std::max(std::abs(cells.left.front()), std::abs(cells.right.back()));
  const double unit = std::ldexp(1.0, std::ilogb(std::max(size, 0x1p-1022)));
  const double origin = cells.left.front() / unit;
  const auto position = [&](std::size_t i) {
    const double left = cells.left[i] / unit, right = cells.right[i] / unit;
    return (right - origin) - cells.share[i] * (right - left);
  };
  double mean = 0, squares = 0, fourths = 0;
  for (std::size_t i = 0; i < cells.mass.size(); ++i) mean += cells.mass[i] / count * position(i);
  for (std::size_t i = 0; i < cells.mass.size(); ++i) {
    const double away = position(i) - mean;
    squares += cells.mass[i] * away * away;
    fourths += cells.mass[i] * (away * away) * (away * away);
  }
  return {(origin + mean) * unit, std::sqrt(squares / std::max(count - 1, 1.0)) * unit,
          squares > 0 ? count * (fourths / squares) / squares : INFINITY};
}

// F (1 - F), whether the level is F or F - 1.
double variance_at(double level) { return std::max(std::abs(level) * (1 - std::abs(level)), 0.0); }

}  // namespace

Contrast contrast_of(const NumberColumn& u, const NumberColumn& v, double n, double m,
                     double band) {
  Contrast found;
  const CellArrays cells[] = {u.finite().cells(), v.finite().cells()};
  for (std::size_t side : {0, 1}) {
    const auto count = static_cast<double>((side ? v : u).finite().count());
    std::tie(found.means[side], found.deviations[side], found.kurtoses[side]) =
        moments_of(cells[side], count);
    found.heaviest = std::max(found.heaviest, std::ranges::max(cells[side].mass) / count);
  }

  const OverlayArrays overlay = overlay_of(cells[0].view(), cells[1].view());
  const CdfPoint end{overlay.edges.back(), 1, 1};
  found.widest = end;
  double cell_start = end.x;  // of the cell that ends at the widest point
  found.outline = {{overlay.edges.front(), 0, 0}};
  for (std::size_t i = 0; i < overlay.f.size(); ++i) {
    const CdfOnCell &f = overlay.f[i], &g = overlay.g[i];
    const double width = overlay.edges[i + 1] - overlay.edges[i], gap = std::abs(f.mean - g.mean);
    found.area += width * gap;
    found.gap = std::max(found.gap, gap);
    const double level = f.mean + (f.before < 0);
    if (level > 0.05 && level < 0.95) found.bulk += width;
    if (gap > band) {
      found.beyond_band += width * (gap - band);
    } else {
      const double of_f = variance_at(f.mean), of_g = variance_at(g.mean);
      found.noises[0] += width * std::sqrt(of_f / n + of_g / m);
      found.noises[1] += width * std::sqrt(of_f / m + of_g / n);
    }
    if (f.before != f.after || g.before != g.after) continue;
    const double held_back = f.before < 0 || g.before < 0;
    const CdfPoint point{overlay.edges[i], f.before + held_back, g.before + held_back};
    if (gap > std::abs(found.widest.f - found.widest.g) * (1 + 0x1p-40)) {
      found.widest = point;
      const bool after_cell = i > 0 && (overlay.f[i - 1].before != overlay.f[i - 1].after ||
                                        overlay.g[i - 1].before != overlay.g[i - 1].after);
      cell_start = overlay.edges[i - after_cell];
    }
    const CdfPoint& last = found.outline.back();
    if (std::max(point.f - last.f, point.g - last.g) >= kOutlineStep)
      found.outline.push_back(point);
  }
  found.outline.push_back(end);

  // A frequent value in that cell is what parts the two, and is a better name than the cell's edge.
  const double cell_end = found.widest.x;
  double most = 1.0 / 200;
  for (const NumberColumn* column : {&u, &v}) {
    for (const auto [value, mass] : column->finite().heavy()) {
      const double share = mass / static_cast<double>(column->finite().count());
      if (value < cell_start || value > cell_end || share < most) continue;
      most = share;
      found.widest.x = value;
    }
  }
  return found;
}

}  // namespace steinbound::compare
