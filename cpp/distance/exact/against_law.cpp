#include "distance/exact/against_law.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "base/sum.hpp"
#include "distance/enclose.hpp"
#include "distance/exact/side.hpp"

namespace steinbound::exact {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

// Each question to a law in Python has a high fixed cost. So steps wait in a queue, even across
// distances, and small grids inside open cells are not worth a question.
class Queued : public Meter {
 public:
  explicit Queued(const LawCurve& curve)
      : curve_(curve), batch_(curve.shareable ? 1 << 10 : 1 << 15) {}

  void begin(double unit) final {
    unit_ = unit;
    totals_.emplace_back();
    top_grid_ = true;
  }

  void settle(const CellLevels& cells, std::span<Standing> standings) final {
    if (std::exchange(top_grid_, false) || curve_.shareable || standings.size() > 2048) {
      const Scratch<double> law(cells.edges.size());
      curve_.heights(cells.edges, law.span());
      return settle_against(cells, law.span(), standings);
    }
    for (std::size_t i = 0; i < standings.size(); ++i) {
      if (standings[i] == kDone) queue_flat(cells, i);
    }
  }

  void take(const Steps& steps) override {
    if (edges_.empty()) {
      edges_.reserve(2 * steps.edges.size());
      steps_.reserve(2 * steps.edges.size());
    }
    for (std::size_t i = 0; i < steps.levels.size(); ++i) {
      queue(steps.edges[i], steps.edges[i + 1], steps.levels[i] / unit_);
    }
  }

  std::vector<double> finish() final {
    flush();
    close();
    std::vector<double> distances;
    for (const Sum<>& total : std::exchange(totals_, {})) {
      distances.push_back(std::isinf(total.high) ? kInfinity : std::max(total.value(), 0.0));
    }
    return distances;
  }

 protected:
  // F - H is `height` from edges[edge] to the next edge.
  struct QueuedStep {
    double height;
    std::uint32_t edge, distance;
  };

  virtual void settle_against(const CellLevels&, std::span<const double> law,
                              std::span<Standing>) = 0;
  // `law` is T just left of each edge.
  virtual void take_against(std::span<const QueuedStep>, std::span<const double> edges,
                            std::span<const double> law) = 0;
  virtual void close() {}

  std::uint32_t current() const { return static_cast<std::uint32_t>(totals_.size() - 1); }

  // T at a step's start, before any jump of G there, but after that of H.
  double at_start(const QueuedStep& step, std::span<const double> edges,
                  std::span<const double> law) const {
    return law[step.edge] - (edges[step.edge] == curve_.median);
  }

  bool holds_median(const CellLevels& cells, std::size_t i) const {
    return cells.edges[i] <= curve_.median && curve_.median < cells.edges[i + 1];
  }

  void queue_flat(const CellLevels& cells, std::size_t i) {
    queue(cells.edges[i], cells.edges[i + 1], cells.heights[i + 1] / unit_);
  }

  const LawCurve& curve_;
  const std::size_t batch_;
  double unit_ = 1;
  std::vector<Sum<>> totals_;

 private:
  [[gnu::always_inline]] void queue(double start, double stop, double height) {
    if (!(start < stop)) return;
    if (edges_.empty() || edges_.back() != start) edges_.push_back(start);
    steps_.emplace_back() = {height, static_cast<std::uint32_t>(edges_.size() - 1), current()};
    edges_.push_back(stop);
    if (steps_.size() >= batch_) flush();
  }

  void flush() {
    if (steps_.empty()) return;
    const Scratch<double> law(edges_.size());
    curve_.heights(edges_, law.span());
    take_against(steps_, edges_, law.span());
    steps_.clear();
    edges_.clear();
  }

  bool top_grid_ = true;
  std::vector<double> edges_;
  std::vector<QueuedStep> steps_;
};

// ∫ sign (F - H) - ∫ sign T. The second part is needed only between changes of sign.
class LawArea final : public Queued {
 public:
  LawArea(const LawCurve& curve, std::vector<SignedPiece>* signs) : Queued(curve), signs_(signs) {}

  bool accepts_infinities() const override { return false; }
  double fineness() const override { return curve_.shareable ? 1 : 1.5; }
  void take(const Steps& steps) override {
    const std::optional<double> area = signs_ ? std::nullopt : curve_.area_of(steps, unit_);
    area ? totals_.back().add(*area) : Queued::take(steps);
  }
  void take_moment(double moment) override { totals_.back().add(-moment / unit_); }
  void join(double part) override { totals_.back().add(part); }

  std::unique_ptr<Meter> fork() const override {
    return curve_.shareable && !signs_ ? area_against_law(curve_, nullptr) : nullptr;
  }

 private:
  // Neighbouring pieces of one sign on one side of the median, and ∫ (F - H) over them.
  struct SignedRun {
    SignedPiece piece{0, 0, 0};
    Sum<> area;
    std::uint32_t distance = 0;
  };

  void settle_against(const CellLevels& cells, std::span<const double> law,
                      std::span<Standing> standings) override {
    SignedRun run;
    for (std::size_t i = 0; i < standings.size(); ++i) {
      const bool flat = standings[i] == kDone;
      const double after = cells.heights[i + 1] / unit_;
      const double before = flat ? after : cells.heights[i] / unit_;
      const double clearance = kClearance * (after - before);
      const int sign = before - law[i + 1] >= clearance ? 1 : law[i] - after >= clearance ? -1 : 0;
      const bool endless = std::isinf(cells.edges[i + 1] - cells.edges[i]);
      if (sign == 0 || endless || holds_median(cells, i)) {
        if (flat) queue_flat(cells, i);
        continue;
      }
      lengthen(run, {cells.edges[i], cells.edges[i + 1], sign}, after, current());
      if (!flat) standings[i] = sign > 0 ? kAbove : kBelow;
    }
    end(run);
  }

  void take_against(std::span<const QueuedStep> steps, std::span<const double> edges,
                    std::span<const double> law) override {
    const auto sign_of = [&](const QueuedStep& step) {
      const double lowest = at_start(step, edges, law);
      if (step.height == 0) return edges[step.edge] < curve_.median ? -1 : 1;
      return step.height >= law[step.edge + 1] ? 1 : step.height <= lowest ? -1 : 0;
    };
    std::vector<double> crossed, crossings;
    for (const QueuedStep& step : steps) {
      if (sign_of(step) != 0) continue;
      const double lowest = at_start(step, edges, law);
      const double share = (step.height - lowest) / (law[step.edge + 1] - lowest);
      crossed.push_back(step.height);
      crossings.push_back(edges[step.edge] + share * (edges[step.edge + 1] - edges[step.edge]));
    }
    if (!crossed.empty()) curve_.crossings(crossed, crossings);
    const double* crossing = crossings.data();
    SignedRun run;
    for (const QueuedStep& step : steps) {
      const double start = edges[step.edge], stop = edges[step.edge + 1];
      if (const int sign = sign_of(step)) {
        lengthen(run, {start, stop, sign}, step.height, step.distance);
      } else {
        const double turn = std::clamp(*crossing++, start, stop);
        lengthen(run, {start, turn, 1}, step.height, step.distance);
        lengthen(run, {turn, stop, -1}, step.height, step.distance);
      }
    }
    end(run);
  }

  [[gnu::always_inline]] void lengthen(SignedRun& run, SignedPiece piece, double height,
                                       std::uint32_t distance) {
    if (piece.start == piece.stop) return;
    if (piece.start != run.piece.stop || piece.sign != run.piece.sign || distance != run.distance ||
        piece.start == curve_.median) {
      end(run);
      run = {piece, {}, distance};
    }
    run.piece.stop = piece.stop;
    if (height != 0) run.area.add(height * (piece.stop - piece.start));
  }

  [[gnu::always_inline]] void end(const SignedRun& run) {
    if (run.piece.sign == 0) return;
    totals_[run.distance].add(run.piece.sign * run.area.value());
    if (signs_) extend(*signs_, run.piece);
    if (owners_.size() >= batch_) close();
    starts_.push_back(run.piece.start);
    stops_.push_back(run.piece.stop);
    owners_.emplace_back(run.distance, run.piece.sign);
  }

  void close() override {
    if (owners_.empty()) return;
    const Scratch<double> areas(owners_.size());
    curve_.areas(starts_, stops_, areas.span());
    for (std::size_t i = 0; i < owners_.size(); ++i) {
      totals_[owners_[i].first].add(-owners_[i].second * areas[i]);
    }
    starts_.clear();
    stops_.clear();
    owners_.clear();
  }

  std::vector<SignedPiece>* signs_;
  // The stretches over which T has yet to be integrated, with the distance and sign of each.
  std::vector<double> starts_, stops_;
  std::vector<std::pair<std::uint32_t, int>> owners_;
};

class LawGap final : public Queued {
 public:
  using Queued::Queued;

  bool accepts_infinities() const override { return true; }
  void join(double part) override { raise(current(), part); }

  std::unique_ptr<Meter> fork() const override {
    return curve_.shareable ? gap_against_law(curve_) : nullptr;
  }

 private:
  void raise(std::uint32_t distance, double gap) {
    totals_[distance].high = std::max(totals_[distance].high, gap);
  }

  void settle_against(const CellLevels& cells, std::span<const double> law,
                      std::span<Standing> standings) override {
    const auto enclosure = [&](std::size_t i) {
      const double passed = holds_median(cells, i);
      return enclose_gap({cells.heights[i] / unit_, cells.heights[i + 1] / unit_ + passed, 0},
                         {law[i], law[i + 1] + passed, 0});
    };
    for (std::size_t i = 0; i < law.size(); ++i) {
      raise(current(), std::abs(cells.heights[i] / unit_ - law[i]));
    }
    for (std::size_t i = 0; i < standings.size(); ++i) {
      if (enclosure(i).upper <= totals_.back().high) {
        standings[i] = kDone;
      } else if (standings[i] == kDone) {
        queue_flat(cells, i);
      }
    }
  }

  void take_against(std::span<const QueuedStep> steps, std::span<const double> edges,
                    std::span<const double> law) override {
    // At a step's start T has already jumped, if the law has an atom there.
    std::vector<double> after, jumped;
    if (curve_.discrete) {
      for (const double edge : edges) after.push_back(std::nextafter(edge, kInfinity));
      jumped.resize(after.size());
      curve_.heights(after, jumped);
    }
    for (const QueuedStep& step : steps) {
      const double lowest = curve_.discrete ? jumped[step.edge] : at_start(step, edges, law);
      raise(step.distance, std::max(step.height - lowest, law[step.edge + 1] - step.height));
    }
  }
};

}  // namespace

std::unique_ptr<Meter> area_against_law(const LawCurve& curve, std::vector<SignedPiece>* signs) {
  return std::make_unique<LawArea>(curve, signs);
}

std::unique_ptr<Meter> gap_against_law(const LawCurve& curve) {
  return std::make_unique<LawGap>(curve);
}

}  // namespace steinbound::exact
