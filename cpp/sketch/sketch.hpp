// A weighted measure on the line in under 1 MiB. docs/mathematics/sketch.md describes it.
//
// A cell is all the floats that agree except in their last `shift` bits. The shift is the least at
// which the cells in use fit, so it depends on the set of values alone, and not on their order.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.hpp"
#include "distance/overlay.hpp"
#include "sketch/census.hpp"
#include "sketch/heavy.hpp"

namespace steinbound::sketch {

// A part of a cell's mass that is known to lie at one value.
struct HeavyValue {
  double value, mass;
};

class Sketch {
 public:
  // Numbers of cells: the default and greatest, and the least.
  static constexpr std::size_t kCapacity = 38'000, kLeastCapacity = 256;
  // Up to here float64 counts exactly.
  static constexpr std::uint64_t kMostValues = std::uint64_t{1} << 53;

  struct Bucket {
    std::uint64_t key;
    Load load;
  };

  // Start above a shift of 0 only for more values than the capacity: heavy values are told by their
  // share of this sketch, which says little in a few.
  explicit Sketch(unsigned shift = 0, std::size_t capacity = kCapacity);
  Sketch(const Sketch& other);
  Sketch(Sketch&&) = default;
  Sketch& operator=(const Sketch& other) { return *this = Sketch(other); }
  Sketch& operator=(Sketch&&) = default;

  // Values must be finite, and weights finite and positive.
  void add(const Block& block, double largest_weight) {
    admit(block, largest_weight);
    place(block);
  }
  // The two halves of `add`: counting a block and fitting the unit of mass to it, then storing it.
  void admit(const Block& block, double largest_weight);
  void place(const Block& block);
  // Stores admitted values that were summed, with weights times factor(), at this shift or less.
  void place(std::span<const Bucket> finer);
  // Stores those of at most Located::kSize admitted values that equal the commonest of all, if that
  // is very common, and returns the rest. One by one, each would wait for the last to be added.
  Block skim(const Block& block, BlockBuffer<Located::kSize>& rest);
  // Notes a block that an empty sketch will be given, so that its first cells do not look crowded.
  void expect(const Block& block, double largest_weight);

  // To this shift, which must not be below the present one.
  void coarsen(unsigned shift);
  // Starts an empty sketch at the least shift that is not too fine for what `upcoming` adds to a
  // Census, or at a `hint` that proves not to be too far.
  template <class Upcoming>
  void anticipate(const Upcoming& upcoming, unsigned hint) {
    const auto is_too_fine = [&](unsigned shift) { return overflows(shift, upcoming); };
    if (shift() > 0) return;
    if (hint > 0 && is_too_fine(hint - 1)) return coarsen(hint);
    coarsen(is_too_fine(0) ? least_shift(is_too_fine) : 0);
  }
  // `other` must be another object. Changes nothing if it is refused.
  void merge(const Sketch& other);
  void require_room(std::uint64_t values) const;

  std::uint64_t count() const { return state_.count; }
  unsigned shift() const { return state_.shift; }
  std::size_t size() const { return state_.size; }
  std::size_t capacity() const { return state_.capacity; }
  bool is_weighted() const { return state_.weighted; }
  // What a weight is multiplied by to give a mass.
  double factor() const;
  // A cell with more mass than this is crowded: its values are searched for heavy ones. Smooth data
  // put at most about 20 times the mean mass in a cell.
  double crowded_mass() const { return 32 * std::max(state_.mass, state_.expected) / capacity(); }
  // Of the cell that holds a value.
  double mass_at(std::uint64_t bits) const { return cells_[find(bits)].load.mass; }

  // In order of arrival.
  std::span<const Bucket> used() const { return {cells_.get() + 1, state_.size}; }
  CellArrays cells() const;
  // In increasing order. Their masses are counted in `cells` too.
  std::vector<HeavyValue> heavy() const;

  std::string to_bytes() const;
  static Sketch from_bytes(std::string_view bytes, int version = 2);

 private:
  friend class PackedSketch;

  // Masses are counted in units of 2^exponent, a multiple of kExponentStep near the largest weight.
  static constexpr int kExponentStep = 128;
  static constexpr int kMostExponent = 7 * kExponentStep;
  static constexpr std::size_t kCoarsestCells = 4094;

  // These two use the slots for scratch, so `coarsen` must follow.
  template <class Upcoming>
  bool overflows(unsigned shift, const Upcoming& upcoming) {
    Census census(slots_, shift, state_.capacity);
    for (const Bucket& cell : used()) census.add(cell.key);
    upcoming(census);
    return census.overflows();
  }
  bool all_stay_apart(unsigned shift, std::uint64_t newcomer);

  // Coarsens a full sketch. Exact values need some forty doublings, so it skips the shifts that are
  // too fine for them. A Census proves that quickly, but only if many new values are upcoming.
  template <class Upcoming>
  void make_room(std::uint64_t newcomer, const Upcoming& upcoming) {
    coarsen(shift() > 0 ? shift() + 1 : least_shift([&](unsigned trial) {
      return overflows(trial, upcoming) || all_stay_apart(trial, newcomer);
    }));
  }

  std::vector<Bucket> sorted() const;
  // The saved form, with these cells written out; and its reader, given one for the cells.
  std::string bytes_of(std::span<const Bucket> cells) const;
  using CellReader = std::function<void(ByteReader&, unsigned shift, std::span<Bucket> cells)>;
  static Sketch read_with(const CellReader& read, std::string_view bytes, int version);
  void allocate(std::size_t capacity);
  // Gives each cell a slot. All must be free.
  void index_cells();
  std::size_t slot_of(std::uint64_t key, std::size_t home, std::uint64_t ignored = 0) const;
  std::size_t find(std::uint64_t bits) const;
  std::size_t find_or_insert(std::uint64_t key, std::size_t home);
  std::size_t add_located(const Block& block, Located& located);
  std::size_t absorb(std::uint64_t finer_key, Load load);
  double mass_of(const Block& block, double largest_weight);
  void raise_exponent(int exponent);
  double sampling_gap() const { return state_.mass * 0x1p-15; }
  // Twice the mean mass of a value in an exact sketch that is full.
  double recurring_mass() const { return 2 * state_.mass / capacity(); }

  struct State {
    std::size_t capacity = 0, size = 0;
    std::uint64_t count = 0;
    double mass = 0, expected = 0;
    unsigned shift = 0;
    int exponent = -kMostExponent;
    bool weighted = false;
    std::optional<double> commonest;
    HeavyValues heavy;
  } state_;
  std::vector<std::uint16_t> slots_;  // open addressing; the place of a cell, or 0 for none
  std::unique_ptr<Bucket[]> cells_;   // in order of arrival, after one that matches no key

  static_assert(sizeof(state_) + 128 + sizeof(Bucket) * kCapacity + 2 * 65536 < 1 << 20);
};

}  // namespace steinbound::sketch
