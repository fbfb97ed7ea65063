// A step function with its neighbouring steps averaged in groups, which can be taken apart again.
#pragma once

#include "base/interrupt.hpp"
#include "distance/steps.hpp"

namespace steinbound {

class Thinning {
 public:
  explicit Thinning(const Steps& steps) : whole_(steps) {
    const std::size_t size = steps.levels.size();
    groups_.reserve(size / kLongest + 256);
    for (std::size_t first = 0, count; first < size; first += count) {
      check_interrupt_at(groups_.size());
      // The outer steps are often by far the widest, so they are kept as they are.
      count = std::clamp<std::size_t>(std::min(first, size - first) / kLongest, 1, kLongest);
      double area = 0, width = 0, low = steps.levels[first], high = low;
      for (std::size_t i = first; i < first + count; ++i) {
        area += steps.width(i) * steps.levels[i];
        width += steps.width(i);
        low = std::min(low, steps.levels[i]);
        high = std::max(high, steps.levels[i]);
      }
      groups_.push_back({std::clamp(area / width, low, high), low, high, count, 1});
    }
    size_ = groups_.size();
  }

  std::size_t size() const { return size_; }

  StepArrays steps() const {
    StepArrays thinned{{whole_.edges[0]}, {}};
    thinned.edges.reserve(size_ + 1);
    thinned.levels.reserve(size_);
    std::size_t end = 0;
    for (const Bundle& group : groups_) {
      end += group.count;
      for (std::size_t i = end - group.shown; i < end; ++i) {
        thinned.edges.push_back(whole_.edges[i + 1]);
        thinned.levels.push_back(group.shown == 1 ? group.mean : whole_.levels[i]);
      }
    }
    return thinned;
  }

  // Takes apart each group that two fits to `steps()` come near. Says whether both already passed
  // every group on one side, so that they fit the whole function just as well.
  bool restore_near(std::span<const double> one, std::span<const double> other) {
    bool passed = true;
    std::size_t next = 0;
    for (Bundle& group : groups_) {
      const std::size_t i = next;
      next += group.shown;
      if (group.shown == group.count) continue;
      const double margin = group.high - group.low;
      for (const auto y : {one, other}) {
        passed &= y[i] <= group.low || y[i] >= group.high;
        // The outermost groups are single steps, so this one has both neighbours.
        const auto [least, most] = std::minmax({y[i - 1], y[i], y[i + 1]});
        if (least < group.high + margin && most > group.low - margin) group.shown = group.count;
      }
      size_ += group.shown - 1;
    }
    return passed;
  }

 private:
  static constexpr std::size_t kLongest = 16;

  struct Bundle {
    double mean, low, high;
    std::size_t count, shown;  // of steps; `shown` is 1 while they are averaged
  };

  Steps whole_;
  std::vector<Bundle> groups_;
  std::size_t size_;
};

}  // namespace steinbound
