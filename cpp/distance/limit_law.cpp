#include "distance/limit_law.hpp"

#include <numbers>

#include "distance/standard_normal.hpp"

namespace steinbound {
namespace {

using std::numbers::inv_pi;
constexpr double kNormalPeak = std::numbers::inv_sqrtpi / std::numbers::sqrt2;

LimitLaw::At normal_at(double t) {
  const double cdf = standard_normal::cdf(t);
  return {cdf, t * cdf + standard_normal::density(t)};
}

LimitLaw::At half_normal_at(double t) {
  if (t <= 0) return {0, 0};
  const auto [cdf, integral] = normal_at(t);
  return {2 * cdf - 1, 2 * (integral - kNormalPeak) - t};
}

LimitLaw::At arcsine_at(double t) {
  if (t <= 0) return {0, 0};
  if (t >= 1) return {1, t - 0.5};
  const double cdf = 2 * inv_pi * std::atan2(std::sqrt(t), std::sqrt(1 - t));
  return {cdf, (t - 0.5) * cdf + inv_pi * std::sqrt(t * (1 - t))};
}

struct Edge {
  double t;
  LimitLaw::At law;
};

// ∫ |level - G| between two edges, split where G crosses the level.
double area_of_gap(const LimitLaw& law, double level, const Edge& from, const Edge& to) {
  const auto signed_area = [level](const Edge& a, const Edge& b) {
    return level * (b.t - a.t) - (b.law.integral - a.law.integral);
  };
  if (level <= from.law.cdf || level >= to.law.cdf) return std::abs(signed_area(from, to));
  // The area is stationary at the crossing, so an error in the quantile counts only squared.
  const double t = std::clamp(law.quantile(level), from.t, to.t);
  const Edge crossing{t, law.at(t)};
  return std::abs(signed_area(from, crossing)) + std::abs(signed_area(crossing, to));
}

}  // namespace

const LimitLaw kNormal{"norm", 0, normal_at, standard_normal::quantile,
                       [](double length) { return kNormalPeak * length; }};
const LimitLaw kHalfNormal{"halfnorm", 2 * kNormalPeak, half_normal_at,
                           [](double p) { return -standard_normal::quantile((1 - p) / 2); },
                           [](double length) { return 2 * kNormalPeak * length; }};
const LimitLaw kArcsine{"arcsine", 0.5, arcsine_at,
                        [](double p) { return (1 - std::cos(std::numbers::pi * p)) / 2; },
                        [](double length) { return std::sqrt(length); }};

Distances distances_from(const LimitLaw& law, std::span<const Cell> cells) {
  Distances distances;
  Edge last{cells.front().left, law.at(cells.front().left)};
  const auto edge_at = [&](double t) { return t == last.t ? last : Edge{t, law.at(t)}; };
  double exact = last.law.integral;  // the area outside the cells, starting with the left tail
  double level = 0;
  for (const Cell& cell : cells) {
    const Edge left = edge_at(cell.left);
    exact += area_of_gap(law, level, last, left);
    last = left;
    const Edge right = edge_at(cell.right);
    CdfOnCell f{level, level + cell.mass, level};
    CdfOnCell g{left.law.cdf, right.law.cdf, left.law.cdf};
    if (const double width = cell.right - cell.left; width > 0) {
      f.mean += cell.mass * ((cell.right - cell.centre) / width);
      g.mean = (right.law.integral - left.law.integral) / width;
      distances.wasserstein.add(enclose_area(width, f, g));
    }
    distances.kolmogorov.raise_to(enclose_gap(f, g));
    level = f.after;
    last = right;
  }
  // The right tail, E (Z - t)+.
  exact += std::max(last.law.integral - last.t + law.mean, 0.0);
  distances.wasserstein.add({exact, exact, exact});
  return distances;
}

}  // namespace steinbound
