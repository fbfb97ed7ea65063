#include "distance/exact/between_samples.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/interrupt.hpp"
#include "base/sum.hpp"

namespace steinbound::exact {
namespace {

// Keeps the finished distances, for measures that need no time to finish one.
class Immediate : public Meter {
 public:
  void begin(double unit) final {
    close();
    unit_ = unit;
  }

  std::vector<double> finish() final {
    close();
    return std::exchange(distances_, {});
  }

 protected:
  // The current distance in the heights' unit. Taking it resets it.
  virtual double take_total() = 0;

  const StepKernels& kernels_ = simd::kernels<StepKernels>();
  double unit_ = 0;

 private:
  void close() {
    if (unit_ != 0) distances_.push_back(take_total() / unit_);
    unit_ = 0;
  }

  std::vector<double> distances_;
};

class SampleArea final : public Immediate {
 public:
  explicit SampleArea(std::vector<SignedPiece>* signs) : signs_(signs) {}

  bool accepts_infinities() const override { return false; }

  void settle(const CellLevels& cells, std::span<Standing> standings) override {
    total_.add(kernels_.settle_area(cells, standings));
    for (std::size_t i = 0; signs_ && i < standings.size(); ++i) {
      if (standings[i] != kOpen) record(cells.edges[i], cells.edges[i + 1], cells.heights[i + 1]);
    }
  }

  void take_moment(double moment) override { total_.add(-moment); }

  void take(const Steps& steps) override {
    total_.add(kernels_.area(steps));
    for (std::size_t i = 0; signs_ && i < steps.levels.size(); ++i) {
      record(steps.edges[i], steps.edges[i + 1], steps.levels[i]);
    }
  }

  bool take_paired(const LineSpan& extent, std::int64_t lead, std::span<const double> u,
                   std::span<const double> v) override {
    if (signs_) return false;
    if (lead < 0) std::swap(u, v);
    total_.add(kernels_.paired_area(extent, static_cast<std::size_t>(std::abs(lead)), u, v));
    return true;
  }

  std::unique_ptr<Meter> fork() const override {
    return signs_ ? nullptr : area_between_samples(nullptr);
  }

  void join(double part) override { total_.add(part * unit_); }

 private:
  double take_total() override { return std::exchange(total_, {}).value(); }

  void record(double start, double stop, double height) {
    if (start < stop && height != 0) extend(*signs_, {start, stop, height > 0 ? 1 : -1});
  }

  Sum<> total_;
  std::vector<SignedPiece>* signs_;
};

class SampleGap final : public Immediate {
 public:
  bool accepts_infinities() const override { return true; }

  void settle(const CellLevels& cells, std::span<Standing> standings) override {
    largest_ = kernels_.settle_gap(cells, standings, largest_);
  }

  void take(const Steps& steps) override { largest_ = std::max(largest_, kernels_.gap(steps)); }
  std::unique_ptr<Meter> fork() const override { return gap_between_samples(); }
  void join(double part) override { largest_ = std::max(largest_, part * unit_); }

 private:
  double take_total() override { return std::exchange(largest_, 0); }

  double largest_ = 0;
};

// Notes each point at which D jumps, and the level after it.
class SampleSteps final : public Immediate {
 public:
  explicit SampleSteps(Solve solve) : solve_(std::move(solve)) {}

  bool accepts_infinities() const override { return true; }
  bool has_parts() const override { return false; }
  void join(double) override {}
  std::unique_ptr<Meter> fork() const override { return steps_between_samples(solve_); }
  void reserve(std::size_t points) override {
    steps_.edges.reserve(points + 1);
    steps_.levels.reserve(points);
  }

  void settle(const CellLevels& cells, std::span<Standing> standings) override {
    for (std::size_t i = 0; i < standings.size(); ++i) {
      const bool jumps = standings[i] == kDone && cells.heights[i] != cells.heights[i + 1];
      if (jumps && cells.edges[i] < cells.edges[i + 1]) note(cells.edges[i], cells.heights[i + 1]);
    }
  }

  void take(const Steps& steps) override {
    for (std::size_t i = 1; i < steps.levels.size(); ++i) {
      if (steps.edges[i] < steps.edges[i + 1]) note(steps.edges[i], steps.levels[i]);
    }
  }

 private:
  void note(double edge, double height) {
    steps_.edges.push_back(edge);
    steps_.levels.push_back(height);
  }

  double take_total() override {
    auto [edges, levels] = std::exchange(steps_, {});
    // Only values that are tied many times arrive out of order.
    if (!std::ranges::is_sorted(edges)) {
      std::vector<std::pair<double, double>> jumps(edges.size());
      for (std::size_t i = 0; i < jumps.size(); ++i) jumps[i] = {edges[i], levels[i]};
      std::size_t compared = 0;
      std::ranges::stable_sort(jumps, [&](const auto& a, const auto& b) {
        check_interrupt_at(compared++);
        return a.first < b.first;
      });
      for (std::size_t i = 0; i < jumps.size(); ++i) std::tie(edges[i], levels[i]) = jumps[i];
    }
    std::size_t count = 0;
    double last = 0;
    for (std::size_t i = 0; i < edges.size(); ++i) {
      const double height = levels[i];
      edges[count] = edges[i];
      levels[count] = height / unit_;
      count += height != std::exchange(last, height);
    }
    edges.resize(count);
    if (last != 0 || count == 0) edges.push_back(last != 0 ? INFINITY : 0);
    levels.resize(edges.size() - 1);
    return solve_({std::move(edges), std::move(levels)}) * unit_;
  }

  Solve solve_;
  StepArrays steps_;
};

}  // namespace

std::unique_ptr<Meter> steps_between_samples(Solve solve) {
  return std::make_unique<SampleSteps>(std::move(solve));
}

std::unique_ptr<Meter> area_between_samples(std::vector<SignedPiece>* signs) {
  return std::make_unique<SampleArea>(signs);
}

std::unique_ptr<Meter> gap_between_samples() { return std::make_unique<SampleGap>(); }

}  // namespace steinbound::exact
