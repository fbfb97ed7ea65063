// Where a table's column had no value, so that its own counts can be told as rows.
#pragma once

#include <algorithm>
#include <vector>

#include "base/bytes.hpp"
#include "watch/bins.hpp"

namespace steinbound::watch {

class Gaps {
 public:
  // One row had no value, after `values` that had.
  void add(Count values) {
    if (gaps_.empty() || gaps_.back().values != values) {
      if (gaps_.size() == kMost) gaps_.erase(gaps_.begin(), gaps_.begin() + kMost / 2);
      gaps_.push_back({values, missing()});
    }
    ++gaps_.back().missing;
  }

  Count missing() const { return gaps_.empty() ? 0 : gaps_.back().missing; }

  // The number of rows up to the one that held this many values. Gaps that have been forgotten
  // are taken to be spread evenly.
  Count rows_at(Count values) const {
    const auto next = std::ranges::lower_bound(gaps_, values, {}, &Gap::values);
    if (next != gaps_.begin()) return values + next[-1].missing;
    if (gaps_.size() < kMost / 2 || values == 0) return values;
    return values + static_cast<Count>(static_cast<double>(values) / next->values * next->missing);
  }

  void write(ByteWriter& out) const {
    out.integer(gaps_.size());
    for (const Gap& gap : gaps_) {
      out.integer(gap.values);
      out.integer(gap.missing);
    }
  }

  static Gaps read(ByteReader& in, Count rows) {
    Gaps all;
    all.gaps_.resize(in.integer("number of gaps", kMost));
    for (Gap& gap : all.gaps_) gap = {in.integer("gap", rows), in.integer("missing rows", rows)};
    in.require(std::ranges::is_sorted(all.gaps_, {}, &Gap::values), "its gaps are out of order");
    return all;
  }

 private:
  static constexpr std::size_t kMost = 512;

  struct Gap {
    Count values, missing;  // both counted from the start, this gap included
  };
  std::vector<Gap> gaps_;
};

}  // namespace steinbound::watch
