// A sketch in the making, with scratch memory that makes a long unweighted stream faster.
#pragma once

#include <vector>

#include "sketch/sketch.hpp"

namespace steinbound::sketch {

// Most values fall in one run of neighbouring cells. A plain array over that run, the window, needs
// no search. It is emptied into the sketch now and then, and laid again where the values now are.
class Draft {
 public:
  explicit Draft(unsigned shift) : sketch_(shift) {}

  void add(const Block& block, double largest_weight);
  // Holds all that was added only after `finish`.
  Sketch& sketch() { return sketch_; }
  Sketch& finish();

 private:
  void open_window(std::span<const double> values);
  void close_window();
  void add_through_window(std::span<const double> values);
  void spill(std::uint64_t place, std::uint64_t carried);

  Sketch sketch_;
  std::vector<std::uint64_t> tallies_;
  Window window_{};
  bool is_open_ = false;
  std::uint64_t next_review_ = 0;  // the count of values at which to lay the window again
  std::uint64_t tried_ = 0, missed_ = 0;
};

}  // namespace steinbound::sketch
