// Takes the scanned blocks of one worker, in order, and tallies their points.
#pragma once

#include <optional>
#include <vector>

#include "stream/path.hpp"
#include "stream/tally.hpp"

namespace steinbound::stream {

class Collector {
 public:
  // `n` counts the values before the block. Throws Refusal if a point is out of range.
  void take(const Path& path, const PathBlock& block, std::uint64_t n,
            std::vector<Cell>* atoms = nullptr);

  Tally finish();

 private:
  void put_in_order(double* row) const;

  // Two rows of z take turns: the one that holds the peak is kept, and searched only at the end.
  Row z_[2];
  Row w_;
  int free_row_ = 0;
  double peak_ = -1;
  std::uint64_t peak_block_ = 0;          // the values before the block that holds the peak
  std::optional<std::size_t> peak_from_;  // the place of its first point, once it is in order
  const CellKernels& kernels_ = simd::kernels<CellKernels>();
  Tally tally_;
};

}  // namespace steinbound::stream
