#include "distance/bounded.hpp"

#include <cmath>

#include "base/interrupt.hpp"
#include "base/sum.hpp"
#include "distance/price_search.hpp"
#include "distance/thinning.hpp"

namespace steinbound {
namespace {

constexpr double kTolerance = 6e-11, kGuessTolerance = 1e-7;
// Above this many steps, a thinned problem says where to search.
constexpr std::size_t kFewSteps = 4096;
// Above this many, there are enough stretches for a sample of them.
constexpr std::size_t kManySteps = 1 << 17;

std::optional<double> price_of(const PriceRange& found) {
  return found.best().is_real() ? std::optional(found.best().price) : std::nullopt;
}

std::optional<double> guess_price(const Steps& steps) {
  if (steps.levels.size() <= kFewSteps) return std::nullopt;
  const StepArrays thinned = Thinning(steps).steps();
  VariationFit fit(thinned.view());
  return price_of(search_price(fit, guess_price(thinned.view()), kGuessTolerance));
}

// Where the fit follows the steps closely, averaging them misleads, but short stretches of them are
// a fair sample. Each stretch goes on from the level at which the last one ended.
std::optional<double> guess_from_stretches(const Steps& steps) {
  constexpr std::size_t kLength = 256, kEvery = 24 * kLength;
  StepArrays joined{{0}, {}};
  for (std::size_t first = kEvery / 2; first + kEvery / 2 < steps.levels.size(); first += kEvery) {
    const double shift = (joined.levels.empty() ? 0 : joined.levels.back()) - steps.levels[first];
    for (std::size_t i = first + 1; i <= first + kLength; ++i) {
      joined.edges.push_back(joined.edges.back() + steps.width(i));
      joined.levels.push_back(steps.levels[i] + shift);
    }
  }
  VariationFit fit(joined.view());
  return price_of(search_price(fit, std::nullopt, 1e-5));
}

// The steepest slope, and the greatest size, of a test function at a price.
struct Budget {
  double slope, bound;

  explicit Budget(double price) : slope((1 - 8 * kRoundoff) / (1 + price)), bound(price * slope) {}
};

// A leg on which the fit is constant, and D is on one side of it.
struct Leg {
  double width, level, fit;
};

double within_reach(double wanted, double next, double reach) {
  const double h = std::clamp(wanted, next - reach, next + reach);
  // Between close edges, one rounding of h would be a large error in its slope.
  return std::abs(h - next) > reach ? std::nextafter(h, next) : h;
}

// The h that complements the best fit y at a price: it falls at full slope where D > y, rises where
// D < y, and touches its bound wherever y jumps. A forward pass finds what h can be at each edge.
template <class Legs>
std::vector<double> complement(std::size_t size, Budget budget, const Legs& leg_at) {
  const double bound = budget.bound;
  // The least and the greatest change of h over a leg.
  const auto changes = [&](const Leg& on) {
    const double most = budget.slope * on.width;
    return std::pair{on.level < on.fit ? most : -most, on.level > on.fit ? -most : most};
  };
  std::vector<double> h(size + 1), highest(size + 1);
  std::vector<double>& lowest = h;
  double low = -bound, high = bound, last = 0;
  for (std::size_t i = 0; i <= size; ++i) {
    check_interrupt_at(i);
    const Leg leg = i < size ? leg_at(i) : Leg{};
    if (leg.fit > last) low = high;
    if (leg.fit < last) high = low;
    last = leg.fit;
    lowest[i] = low;
    highest[i] = high;
    low = std::clamp(low + changes(leg).first, -bound, bound);
    high = std::clamp(high + changes(leg).second, -bound, bound);
  }
  h[size] = std::clamp(0.0, low, high);
  for (std::size_t i = size; i-- > 0;) {
    check_interrupt_at(i);
    const auto [least, most] = changes(leg_at(i));
    const double wanted =
        std::clamp(h[i + 1] - std::clamp(0.0, least, most), lowest[i], highest[i]);
    h[i] = within_reach(wanted, h[i + 1], std::abs(most));
  }
  return h;
}

// The best price, and the fit at it.
std::pair<double, std::vector<double>> fit_slopes(const Slopes& slopes, double tolerance) {
  const auto guess = [&] {
    std::vector<double> means(slopes.size());
    for (std::size_t i = 0; i < means.size(); ++i)
      means[i] = (slopes.start(i) + slopes.stop(i)) / 2;
    return guess_price({slopes.edges, means});
  }();
  SlopedFit fit(slopes);
  const double price = search_price(fit, guess, tolerance).best().price;
  fit.at(price);
  return {price, std::move(fit).levels()};
}

}  // namespace

// Averaging D over a group of steps can only lower the distance, and loses nothing if the best fit
// passes the whole group on one side. So only the groups near the fit need their own steps.
double bounded_distance(const Steps& steps) {
  std::optional<double> guess;
  if (steps.levels.size() > kFewSteps) {
    Thinning thinning(steps);
    // With this much spent, the whole problem costs little more.
    for (std::size_t spent = 0; (spent += thinning.size()) < steps.levels.size() * 3 / 4;) {
      const StepArrays thinned = thinning.steps();
      VariationFit fit(thinned.view());
      const PriceRange found =
          search_price(fit, guess ? guess : guess_price(thinned.view()), kTolerance);
      if (thinning.restore_near(fit.levels(found.cheap.price), fit.levels(found.dear.price))) {
        return found.upper();
      }
      guess = price_of(found);
      if (spent < steps.levels.size() / 3 && thinning.size() > steps.levels.size() / 2) {
        if (steps.levels.size() > kManySteps) guess = guess_from_stretches(steps);
        break;
      }
    }
  }
  VariationFit fit(steps);
  return search_price(fit, guess, kTolerance).upper();
}

BoundedSolution solve_bounded(const Steps& steps) {
  const std::size_t size = steps.levels.size();
  std::vector<double> cheap, dear;
  const PriceRange found = [&] {
    const std::optional<double> guess = guess_price(steps);
    VariationFit fit(steps);
    const PriceRange range = search_price(fit, guess, kTolerance);
    cheap = fit.levels(range.cheap.price), dear = fit.levels(range.dear.price);
    return range;
  }();

  BoundedSolution solution;
  solution.distance = found.upper();
  solution.price = found.best().price;
  const std::vector<double>& y = &found.best() == &found.cheap ? cheap : dear;
  solution.witness = complement(size, Budget(solution.price), [&](std::size_t i) {
    return Leg{steps.width(i), steps.levels[i], y[i]};
  });
  Sum<> attained;
  for (std::size_t i = 0; i < size; ++i) {
    attained.add(steps.levels[i] * (solution.witness[i] - solution.witness[i + 1]));
    if (cheap[i] != dear[i]) dear[i] = found.blend(cheap[i], dear[i]);
  }
  solution.attained = attained.value();
  solution.fit = std::move(dear);
  return solution;
}

SlopedWitness sloped_witness(const Slopes& slopes, double tolerance) {
  const std::size_t size = slopes.size();
  const auto fit = fit_slopes(slopes, tolerance);
  const Budget budget(fit.first);
  const std::vector<double>& y = fit.second;
  std::vector<double> h = complement(3 * size, budget, [&](std::size_t third) {
    const std::size_t i = third / 3;
    const double entry = y[2 * i], exit = y[2 * i + 1], middle = (entry + exit) / 2;
    const double head = slopes.above(i, entry), tail = slopes.below(i, exit);
    if (third % 3 == 0) return Leg{head, INFINITY, entry};
    if (third % 3 == 2) return Leg{tail, -INFINITY, exit};
    return Leg{std::max(slopes.width(i) - head - tail, 0.0), middle, middle};
  });
  // Only the law has mass between two edges, so there h is as low as its two ends allow.
  std::vector<double> knots(3 * size + 1, slopes.edges[size]);
  for (std::size_t i = size; i-- > 0;) {
    check_interrupt_at(i);
    const double left = slopes.edges[i], right = slopes.edges[i + 1];
    const double from = h[3 * i], to = h[3 * i + 3];
    double *const x = &knots[3 * i], *const value = &h[3 * i];
    x[0] = x[1] = x[2] = left;
    value[1] = value[2] = from;
    if (slopes.start(i) > slopes.stop(i)) {
      const double fall = (from + budget.bound) / budget.slope;
      const double climb = (to + budget.bound) / budget.slope;
      const double spare = std::min(right - left - fall - climb, 0.0) / 2;
      x[1] = std::clamp(left + (fall + spare), left, right);
      x[2] = spare < 0 ? x[1] : std::clamp(right - (climb + spare), x[1], right);
      // A fall that is shorter than one float's step must not be rounded away.
      if (spare == 0 && x[1] < x[2]) {
        x[1] = std::nextafter(x[1], x[2]);
        x[2] = std::nextafter(x[2], x[1]);
      }
      for (const int k : {1, 2}) {
        value[k] = std::max({from - budget.slope * (x[k] - left),
                             to - budget.slope * (right - x[k]), -budget.bound});
      }
    }
    for (int k = 2; k >= 0; --k) {
      const double reach = x[k] < x[k + 1] ? budget.slope * Steps{{x, 4}, {}}.width(k) : 0;
      value[k] = within_reach(value[k], value[k + 1], reach);
    }
  }
  return {std::move(knots), std::move(h)};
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
