#include "distance/sloped_fit.hpp"

#include <cmath>
#include <utility>

#include "base/interrupt.hpp"

namespace steinbound {

SlopedFit::SlopedFit(const Slopes& slopes)
    : slopes_(slopes),
      ranking_(slopes.ends),
      pairs_(2 * slopes.size()),
      kinks_(ranking_.distinct.size()),
      ranked_(kinks_.size()) {}

// Adds a mass of the interval's width, evenly over the levels that it passes.
inline void SlopedFit::spread(std::size_t i) {
  const std::uint32_t top = ranking_.ranks[2 * i], bottom = ranking_.ranks[2 * i + 1];
  if (top == bottom) {
    kinks_[top].mass += slopes_.width(i);
  } else {
    const double density = slopes_.width(i) / (slopes_.start(i) - slopes_.stop(i));
    kinks_[bottom].density.add(density);
    kinks_[top].density.add(-density);
  }
  ranked_.insert(bottom);
  ranked_.insert(top);
  low_ = std::min(low_, bottom);
  high_ = std::max(high_, top);
}

// Whether the outermost kink at one end is a loose one.
template <bool Low>
inline bool SlopedFit::is_loose() const {
  if (loose_.empty() || low_ > high_) return low_ > high_;
  return Low ? loose_.front().level <= ranking_.distinct[low_]
             : loose_.back().level >= ranking_.distinct[high_];
}

template <bool Low>
inline SlopedFit::Loose SlopedFit::take() {
  if (is_loose<Low>()) {
    const Loose taken = Low ? loose_.front() : loose_.back();
    Low ? loose_.pop_front() : loose_.pop_back();
    return taken;
  }
  std::uint32_t& end = Low ? low_ : high_;
  const Loose taken{ranking_.distinct[end], std::exchange(kinks_[end], {})};
  if (low_ < high_) {
    end = ranked_.pop<Low>(end);
  } else {
    ranked_.erase_last(end);
    low_ = UINT32_MAX, high_ = 0;
  }
  return taken;
}

// Takes a mass off one end, and says at what level that end then lies.
template <bool Low>
inline double SlopedFit::trim(double mass) {
  auto [level, kink] = take<Low>();
  while (kink.mass < mass && !is_empty()) {
    mass -= std::exchange(kink.mass, 0);
    const double next = is_loose<Low>() ? (Low ? loose_.front() : loose_.back()).level
                                        : ranking_.distinct[Low ? low_ : high_];
    // At the high end both factors are negative.
    const double density = kink.density.value(), between = (next - level) * density;
    if (between > mass) {
      level += std::exchange(mass, 0) / density;
      level = Low ? std::min(level, next) : std::max(level, next);
      break;
    }
    mass -= between;
    const Loose inner = take<Low>();
    level = inner.level;
    kink.mass = inner.kink.mass;
    kink.density.add(inner.kink.density);
  }
  kink.mass = std::max(kink.mass - mass, 0.0);
  Low ? loose_.push_front({level, kink}) : loose_.push_back({level, kink});
  return level;
}

// At any one level c, the slope of the least cost falls while D is above c, rises once D is below
// it, and is held within ±λ. So each interval spreads its width twice: with a trim of the low end
// after the first time, and of the high end after the second.
void SlopedFit::find_ranges(double price) {
  const auto restart = [&](double bottom, double top) {
    while (!is_empty()) take<true>();
    const double density = top > bottom ? 2 * price / (top - bottom) : 0;
    loose_ = {{bottom, {top > bottom ? 0 : 2 * price, {density}}}, {top, {0, {-density}}}};
  };
  restart(0, 0);
  for (std::size_t i = 0; i < slopes_.size(); ++i) {
    check_interrupt_at(i);
    const double width = slopes_.width(i), start = slopes_.start(i), stop = slopes_.stop(i);
    double &low = pairs_[2 * i], &high = pairs_[2 * i + 1];
    spread(i);
    low = trim<true>(width);
    if (width < 4 * price) {
      spread(i);
      high = trim<false>(width);
    } else {
      // So wide an interval leaves nothing of the past, and starting afresh leaves no rounding.
      low = std::min(low, start), high = stop + 2 * price / width * (start - stop);
      restart(stop, high);
    }
  }
}

FitCost SlopedFit::at(double price) {
  if (price > 0 && std::isfinite(price)) find_ranges(price);
  Sum<> misfit, variation;
  double held = 0, next = 0;  // y at the next edge, before and after any fall there
  for (std::size_t i = slopes_.size(); i-- > 0;) {
    check_interrupt_at(i);
    const double start = slopes_.start(i), stop = slopes_.stop(i);
    double &low = pairs_[2 * i], &high = pairs_[2 * i + 1];
    if (price == 0) low = start, high = stop;
    if (std::isinf(price)) low = high = 0;
    const double least = std::min(held, high);
    held = std::max(least, low);
    const double entry = std::clamp(start, least, held), exit = std::clamp(stop, least, held);
    misfit.add(slopes_.above(i, entry) * (start - entry + std::max(stop - entry, 0.0)) / 2 +
               slopes_.below(i, exit) * (exit - stop + std::max(exit - start, 0.0)) / 2);
    variation.add(entry - exit + std::abs(next - exit));
    next = entry;
    low = entry, high = exit;
  }
  return {misfit.value(), variation.value() + std::abs(next)};
}

}  // namespace steinbound
