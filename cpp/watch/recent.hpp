// The raw values that a column holds: all of them while it may still refit its bins, and from then
// on only the latest.
#pragma once

#include <algorithm>
#include <vector>

#include "base/values.hpp"
#include "watch/bins.hpp"

namespace steinbound::watch {

inline constexpr Count kLastFit = 4096, kRecent = 1024;

class Recent {
 public:
  Recent() = default;
  // From what `held` gave at that count.
  Recent(Count count, std::vector<double> held) : count_(count), values_(std::move(held)) {
    if (count >= kLastFit) std::ranges::rotate(values_, values_.end() - count % kRecent);
  }

  void push(double x) {
    if (count_ < kLastFit) {
      values_.push_back(x);
    } else {
      values_[count_ % kRecent] = x;
    }
    ++count_;
  }

  // Must not pass kLastFit without stopping there for `release`.
  void append(const Values& values) {
    if (count_ < kLastFit) {
      values_.resize(count_ + values.size);
      values.copy_to(values_.data() + count_);
    } else {
      for (std::size_t i = values.size - std::min<Count>(values.size, kRecent); i < values.size;) {
        const std::size_t place = (count_ + i) % kRecent;
        const std::size_t size = std::min<Count>(values.size - i, kRecent - place);
        values.slice(i, size).copy_to(values_.data() + place);
        i += size;
      }
    }
    count_ += values.size;
  }

  // All the values, until `release` lets go of the early ones.
  std::span<const double> all() const { return values_; }
  void release() { values_ = std::vector<double>(values_.end() - kRecent, values_.end()); }

  // In order, the latest last.
  std::vector<double> last(Count size) const {
    std::vector<double> latest(std::min<Count>(size, values_.size()));
    const Count mask = count_ == values_.size() ? UINT64_MAX : kRecent - 1;
    Count t = count_ - latest.size();
    for (double& x : latest) x = values_[t++ & mask];
    return latest;
  }
  std::vector<double> held() const { return last(kLastFit); }

 private:
  Count count_ = 0;
  std::vector<double> values_;
};

}  // namespace steinbound::watch
