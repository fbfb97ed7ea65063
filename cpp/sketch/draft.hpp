// A sketch in the making, with scratch memory that makes a long stream faster.
#pragma once

#include "sketch/sketch.hpp"
#include "sketch/window_sums.hpp"

namespace steinbound::sketch {

// Most values fall in one run of neighbouring cells. A plain array over that run, the window, needs
// no search. It is emptied into the sketch now and then, and laid again where the values now are.
class Draft {
 public:
  explicit Draft(unsigned shift = 0, std::size_t capacity = Sketch::kCapacity)
      : sketch_(shift, capacity) {}

  // Weights must have been checked. A value that is not finite misses the window, and there throws
  // a Refusal, which spoils the draft.
  void add(const Block& block, double largest_weight);
  // Holds all that was added only after `finish`.
  Sketch& sketch() { return sketch_; }
  Sketch& finish();

 private:
  void open_window(const Block& block);
  void close_window();
  void pass_on(const Block& block);
  template <class Sums>
  void empty(Sums& sums);
  template <class Sums>
  void add_through(Sums& sums, const Block& block);
  template <class Sums>
  void spill(Sums& sums, std::uint64_t place, auto term);

  Sketch sketch_;
  // By place. The block that opens the window decides which of the two is in use.
  WeightedSums weighted_;
  PackedSums packed_;
  Window window_{};
  bool is_open_ = false, has_weights_ = false;
  std::uint64_t next_review_ = 0;  // the count of values at which to lay the window again
  std::uint64_t tried_ = 0, missed_ = 0;
};

}  // namespace steinbound::sketch
