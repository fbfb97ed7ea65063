#include "distance/exact/between_samples.hpp"

#include <algorithm>
#include <utility>

#include "base/sum.hpp"

namespace steinbound::exact {
namespace {

// Keeps the finished distances, for measures that need no time to finish one.
class Immediate : public Measure {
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
    if (unit_ != 0) distances_.push_back(take_total() / std::exchange(unit_, 0));
  }

  std::vector<double> distances_;
};

class Area final : public Immediate {
 public:
  explicit Area(std::vector<Piece>* signs) : signs_(signs) {}

  bool accepts_infinities() const override { return false; }

  void settle(const Cells& cells, std::span<Verdict> verdicts) override {
    total_.add(kernels_.settle_area(cells, verdicts));
    for (std::size_t i = 0; signs_ && i < verdicts.size(); ++i) {
      if (verdicts[i] != kOpen) record(cells.edges[i], cells.edges[i + 1], cells.heights[i + 1]);
    }
  }

  void take_moment(double moment) override { total_.add(-moment); }

  void take(const Steps& steps) override {
    total_.add(kernels_.area(steps));
    for (std::size_t i = 0; signs_ && i < steps.heights.size(); ++i) {
      record(steps.edges[i], steps.edges[i + 1], steps.heights[i]);
    }
  }

  bool take_paired(const Extent& extent, std::int64_t lead, std::span<const double> u,
                   std::span<const double> v) override {
    if (signs_) return false;
    if (lead < 0) std::swap(u, v);
    total_.add(kernels_.paired_area(extent, static_cast<std::size_t>(std::abs(lead)), u, v));
    return true;
  }

  std::unique_ptr<Measure> fork() const override {
    return signs_ ? nullptr : area_between_samples(nullptr);
  }

  void join(double part) override { total_.add(part * unit_); }

 private:
  double take_total() override { return std::exchange(total_, {}).value(); }

  void record(double start, double stop, double height) {
    if (start < stop && height != 0) extend(*signs_, {start, stop, height > 0 ? 1 : -1});
  }

  Sum<> total_;
  std::vector<Piece>* signs_;
};

class Gap final : public Immediate {
 public:
  bool accepts_infinities() const override { return true; }

  void settle(const Cells& cells, std::span<Verdict> verdicts) override {
    largest_ = kernels_.settle_gap(cells, verdicts, largest_);
  }

  void take(const Steps& steps) override { largest_ = std::max(largest_, kernels_.gap(steps)); }
  std::unique_ptr<Measure> fork() const override { return gap_between_samples(); }
  void join(double part) override { largest_ = std::max(largest_, part * unit_); }

 private:
  double take_total() override { return std::exchange(largest_, 0); }

  double largest_ = 0;
};

}  // namespace

std::unique_ptr<Measure> area_between_samples(std::vector<Piece>* signs) {
  return std::make_unique<Area>(signs);
}

std::unique_ptr<Measure> gap_between_samples() { return std::make_unique<Gap>(); }

}  // namespace steinbound::exact
