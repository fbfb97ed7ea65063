#include "distance/overlay.hpp"

#include <cmath>
#include <limits>

#include "base/sum.hpp"

namespace steinbound {
namespace {

double mass_at(const CellList& cells, std::size_t i) {
  return cells.mass.empty() ? 1.0 : cells.mass[i];
}

// Walks through one measure's cells, a run at a time.
class Walker {
 public:
  explicit Walker(const CellList& cells) : cells_(cells), beyond_(cells.left.size() + 1) {
    Sum<> mass;
    for (std::size_t i = cells.left.size(); i-- > 0;) {
      mass.add(mass_at(cells, i));
      beyond_[i] = mass.value();
    }
  }

  bool is_done() const { return next_ == cells_.left.size(); }
  double next_left() const {
    return is_done() ? std::numeric_limits<double>::infinity() : cells_.left[next_];
  }
  // The CDF where the last run ended, or with `upper` that less 1.
  double level(bool upper) const {
    return (upper ? -beyond_[first_] : passed_.value()) / beyond_[0];
  }

  // Adds to the run each cell that starts by `end`, which grows to cover it. Says if any did.
  bool extend(double& end) {
    const std::size_t before = next_;
    for (; !is_done() && cells_.left[next_] <= end; ++next_) {
      end = std::max(end, cells_.right[next_]);
    }
    return next_ > before;
  }

  // Ends the run, which spans [start, end].
  CdfOnCell close(double start, double end, bool upper) {
    const double before = level(upper);
    Sum<> mean;
    for (; first_ < next_; ++first_) {
      passed_.add(mass_at(cells_, first_));
      if (start == end) continue;
      const double left = cells_.left[first_], right = cells_.right[first_];
      const double share = cells_.share.empty() ? 0 : cells_.share[first_];
      mean.add(mass_at(cells_, first_) *
               ((end - right) / (end - start) + share * ((right - left) / (end - start))));
    }
    return {before, level(upper), before + mean.value() / beyond_[0]};
  }

 private:
  const CellList& cells_;
  std::vector<double> beyond_;  // the mass from each cell on
  Sum<> passed_;
  std::size_t first_ = 0, next_ = 0;  // the run
};

}  // namespace

Enclosure enclose_wasserstein(const Overlay& overlay) {
  Enclosure total;
  for (std::size_t i = 0; i < overlay.f.size(); ++i) {
    const double width = overlay.edges[i + 1] - overlay.edges[i];
    if (std::isfinite(width)) total.add(enclose_area(width, overlay.f[i], overlay.g[i]));
  }
  return total;
}

OverlayArrays overlay_of(const CellList& u, const CellList& v) {
  Walker f(u), g(v);
  OverlayArrays overlay;
  const auto add = [&](double end, const CdfOnCell& of_f, const CdfOnCell& of_g) {
    overlay.edges.push_back(end);
    overlay.f.push_back(of_f);
    overlay.g.push_back(of_g);
  };
  overlay.edges.push_back(std::min(f.next_left(), g.next_left()));
  while (!f.is_done() || !g.is_done()) {
    const double start = std::min(f.next_left(), g.next_left());
    const bool upper = f.level(false) + g.level(false) > 1;
    const auto add_gap = [&](double end) {
      const double of_f = f.level(upper), of_g = g.level(upper);
      add(end, {of_f, of_f, of_f}, {of_g, of_g, of_g});
    };
    // With an edge at 0, no width overflows.
    if (overlay.edges.back() < 0 && start > 0) add_gap(0);
    if (overlay.edges.back() < start) add_gap(start);
    double end = start;
    while (f.extend(end) || g.extend(end)) continue;
    const CdfOnCell of_f = f.close(start, end, upper), of_g = g.close(start, end, upper);
    if (start < end) add(end, of_f, of_g);
  }
  return overlay;
}

}  // namespace steinbound
