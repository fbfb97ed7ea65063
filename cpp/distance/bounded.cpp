#include "distance/bounded.hpp"

#include <cmath>
#include <limits>
#include <optional>

#include "base/sum.hpp"

namespace steinbound {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kTolerance = 6e-11;
// Above this many steps, a problem with kThinning times fewer says where to search.
constexpr std::size_t kFewSteps = 4096;
constexpr std::size_t kThinning = 16;

// The best fit at one price. With L = 1 / (1 + λ) its cost is L misfit + (1 - L) variation: a line
// in L that touches the concave function whose maximum is the distance.
struct Probe {
  double price;
  FitCost cost;

  // Rises with the price, and changes sign at the best one.
  double imbalance() const { return cost.misfit - cost.variation; }
  bool is_real() const { return price > 0 && price < kInfinity; }
  double value() const {
    return is_real() ? (cost.misfit + price * cost.variation) / (1 + price) : 0;
  }
};

// Two probes on either side of the best price.
struct Bracket {
  Probe cheap, dear;

  const Probe& best() const {
    return cheap.value() > dear.value() || !dear.is_real() ? cheap : dear;
  }
  // The blend of a quantity of the two fits in the proportions that balance misfit and variation.
  double blend(double of_cheap, double of_dear) const {
    const double span = dear.imbalance() - cheap.imbalance();
    if (!(span > 0)) return of_dear;
    return dear.imbalance() / span * of_cheap - cheap.imbalance() / span * of_dear;
  }
  // Where the two lines cross, and their height there, which no value can exceed.
  double crossing() const {
    const double price =
        (dear.cost.misfit - cheap.cost.misfit) / (cheap.cost.variation - dear.cost.variation);
    return std::max(price, std::numeric_limits<double>::min());
  }
  double upper() const { return blend(cheap.cost.misfit, dear.cost.misfit); }
  double gap() const { return upper() - best().value(); }
  // Where one end is far nearer to balance, a price a little past the secant's from that end, or
  // farther if that would still shrink the gap by `shrink`. Otherwise the crossing.
  double short_cut(double shrink) const {
    const double secant = blend(0, 1), share = std::max(1.5 * std::min(secant, 1 - secant), shrink);
    const double price = std::lerp(cheap.price, dear.price, secant < 0.5 ? share : 1 - share);
    return share < 0.4 && secant > 1e-6 && secant < 1 - 1e-6 && holds(price) ? price : crossing();
  }
  bool holds(double price) const { return cheap.price < price && price < dear.price; }
};

struct Guess {
  double price;
  double slope;  // of the imbalance
};

Bracket search(const Steps& steps, VariationFit& fit);

std::optional<Guess> guess_price(const Steps& steps) {
  const std::size_t size = steps.levels.size();
  if (size <= kFewSteps) return std::nullopt;
  // The outer steps are often by far the widest, so they are kept as they are.
  std::vector<double> edges{steps.edges[0]}, levels;
  for (std::size_t first = 0, count; first < size; first += count) {
    count = std::clamp<std::size_t>(std::min(first, size - first) / kThinning, 1, kThinning);
    double area = 0, width = 0;
    for (std::size_t i = first; i < first + count; ++i) {
      area += steps.width(i) * steps.levels[i];
      width += steps.width(i);
    }
    edges.push_back(steps.edges[first + count]);
    levels.push_back(area / width);
  }
  const Steps thinned{edges, levels};
  VariationFit fit(thinned);
  const Probe best = search(thinned, fit).best();
  if (!best.is_real()) return std::nullopt;
  const double step = best.price / 32;
  const Probe above{best.price + step, fit.at(best.price + step)};
  const Probe below{best.price - step, fit.at(best.price - step)};
  return Guess{best.price, (above.imbalance() - below.imbalance()) / (2 * step)};
}

// Cutting planes end exactly, but on a smooth stretch they only halve the bracket. So a guess is
// first bracketed closely, and short cuts alternate with them.
Bracket search(const Steps& steps, VariationFit& fit) {
  Bracket bracket{{0, fit.at(0)}, {kInfinity, fit.at(kInfinity)}};
  if (bracket.dear.cost.misfit == 0) return bracket;
  const auto probe = [&](double price) {
    const Probe found{price, fit.at(price)};
    (found.imbalance() < 0 ? bracket.cheap : bracket.dear) = found;
    return found;
  };
  const auto is_open = [&] { return bracket.gap() > kTolerance * bracket.upper(); };
  const auto is_closed_in = [&] { return bracket.cheap.is_real() && bracket.dear.is_real(); };

  if (const std::optional<Guess> guess = guess_price(steps)) {
    Probe last = probe(guess->price);
    for (double overshoot = 1.25; is_open() && !is_closed_in() && overshoot < 100; overshoot *= 3) {
      const double price = last.price - overshoot * last.imbalance() / guess->slope;
      if (!bracket.holds(price)) break;
      last = probe(price);
    }
  }
  for (bool bold = true; is_open();) {
    const double gap = bracket.gap();
    const double price = bold && is_closed_in()
                             ? bracket.short_cut(0.8 * kTolerance * bracket.upper() / gap)
                             : bracket.crossing();
    if (!bracket.holds(price)) break;
    probe(price);
    bold = !bold || bracket.gap() < gap / 3;
  }
  return bracket;
}

// The h that complements the best fit y at a price: it falls at full slope where D > y, rises where
// D < y, and touches its bound wherever y jumps. A forward pass finds what h can be at each edge.
std::vector<double> witness_of(const Steps& steps, std::span<const double> y, double price) {
  const std::size_t size = y.size();
  const double slope = (1 - 8 * kRoundoff) / (1 + price), bound = price * slope;
  // The least and the greatest change of h over a step.
  const auto changes = [&](std::size_t i) {
    const double most = slope * steps.width(i);
    return std::pair{steps.levels[i] < y[i] ? most : -most, steps.levels[i] > y[i] ? -most : most};
  };
  std::vector<double> h(size + 1), highest(size + 1);
  std::vector<double>& lowest = h;
  double low = -bound, high = bound;
  for (std::size_t i = 0; i <= size; ++i) {
    const double jump = (i < size ? y[i] : 0) - (i > 0 ? y[i - 1] : 0);
    if (jump > 0) low = high;
    if (jump < 0) high = low;
    lowest[i] = low;
    highest[i] = high;
    if (i == size) break;
    low = std::clamp(low + changes(i).first, -bound, bound);
    high = std::clamp(high + changes(i).second, -bound, bound);
  }
  h[size] = std::clamp(0.0, low, high);
  for (std::size_t i = size; i-- > 0;) {
    const auto [least, most] = changes(i);
    const double next = h[i + 1], reach = std::abs(most);
    const double wanted = std::clamp(next - std::clamp(0.0, least, most), lowest[i], highest[i]);
    h[i] = std::clamp(wanted, next - reach, next + reach);
    // Between close edges, one rounding of h would be a large error in its slope.
    if (std::abs(h[i] - next) > reach) h[i] = std::nextafter(h[i], next);
  }
  return h;
}

}  // namespace

double bounded_distance(const Steps& steps) {
  VariationFit fit(steps);
  return search(steps, fit).upper();
}

BoundedSolution solve_bounded(const Steps& steps) {
  const std::size_t size = steps.levels.size();
  VariationFit fit(steps);
  const Bracket bracket = search(steps, fit);
  std::vector<double> cheap(size), dear(size);
  fit.at(bracket.cheap.price, cheap);
  fit.at(bracket.dear.price, dear);

  BoundedSolution solution;
  solution.distance = bracket.upper();
  solution.price = bracket.best().price;
  solution.witness =
      witness_of(steps, &bracket.best() == &bracket.cheap ? cheap : dear, solution.price);
  Sum<> attained;
  for (std::size_t i = 0; i < size; ++i) {
    attained.add(steps.levels[i] * (solution.witness[i] - solution.witness[i + 1]));
    if (cheap[i] != dear[i]) dear[i] = bracket.blend(cheap[i], dear[i]);
  }
  solution.attained = attained.value();
  solution.fit = std::move(dear);
  return solution;
}

// Any y at all bounds the distance by the greater of its misfit and its variation. Within each
// interval y either stays level, which adds misfit, or follows D, which adds variation.
std::vector<double> bounded_excess(const Overlay& overlay, std::span<const double> fit) {
  const std::size_t size = fit.size();
  const auto start_of = [&](std::size_t i) { return overlay.f[i].before - overlay.g[i].before; };
  // A level that y passes anyway on its way into interval i.
  const auto entry_of = [&](std::size_t i) {
    const double from = i > 0 ? fit[i - 1] : 0, to = i < size ? fit[i] : 0;
    return std::clamp(i < size ? start_of(i) : 0, std::min(from, to), std::max(from, to));
  };
  std::vector<double> excess(size);
  for (std::size_t i = 0; i < size; ++i) {
    const CdfOnCell &f = overlay.f[i], &g = overlay.g[i];
    const double rise = (f.after - f.before) + (g.after - g.before), y = fit[i];
    if (rise <= 0) continue;
    const double start = start_of(i), end = f.after - g.after;
    const double entry = entry_of(i), exit = entry_of(i + 1);
    const double following = std::abs(entry - start) + rise + std::abs(end - exit);
    const double direct = std::abs(entry - y) + std::abs(y - exit);
    const double rounding = 8 * kRoundoff * (following + std::abs(start) + std::abs(end));
    excess[i] = std::max(following - direct, 0.0) + rounding;

    const double width = overlay.edges[i + 1] - overlay.edges[i];
    if (width > Steps::kWidest) continue;
    const Enclosure area = enclose_area(width, {f.before - y, f.after - y, f.mean - y}, g);
    excess[i] = std::min(excess[i], area.upper - area.lower);
  }
  return excess;
}

}  // namespace steinbound
