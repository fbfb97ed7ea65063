// Takes the scanned blocks of one worker, in order, and tallies their points.
#pragma once

#include <vector>

#include "stream/path.hpp"
#include "stream/tally.hpp"

namespace steinbound::stream {

class Collector {
 public:
  // `n` counts the values before the block. Throws Refused if a point is out of range.
  void take(const Path& path, const Block& block, std::uint64_t n,
            std::vector<Cell>* atoms = nullptr);

  Tally finish();

 private:
  // Two rows of z take turns: the one that holds the peak is kept, and searched only at the end.
  alignas(64) double z_[2][kBlock];
  alignas(64) double w_[kBlock];
  int free_row_ = 0;
  double peak_ = -1;
  std::uint64_t peak_block_ = 0;  // the values before the block that holds the peak
  std::size_t peak_from_ = 0;     // the place of that block's first point
  const CellKernels& kernels_ = simd::kernels<CellKernels>();
  Tally tally_;
};

}  // namespace steinbound::stream
