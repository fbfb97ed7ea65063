#include "sketch/sketch.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <stdexcept>

#include "base/prefetch.hpp"

namespace steinbound::sketch {
namespace {

Load scaled(const Load& load, int exponent) {
  if (exponent == 0) return load;
  return {std::ldexp(load.mass, exponent), std::ldexp(load.moment, exponent)};
}

}  // namespace

Sketch::Sketch(unsigned shift, std::size_t capacity)
    : slots_(std::bit_ceil(std::clamp<std::size_t>(capacity * 3 / 2, 4096, 65536))) {
  if (capacity < kLeastCapacity || capacity > kCapacity) {
    throw std::invalid_argument("a sketch has from 256 to 38,000 cells");
  }
  allocate(capacity);
  if (shift > 0) coarsen(std::min(shift, kMostShift));
}

Sketch::Sketch(const Sketch& other)
    : state_(other.state_), slots_(other.slots_), cells_(new Bucket[1 + other.capacity()]) {
  std::copy_n(other.cells_.get(), 1 + size(), cells_.get());
}

// The cells are left unwritten, so that a small sketch occupies few pages.
void Sketch::allocate(std::size_t capacity) {
  std::unique_ptr<Bucket[]> cells(new Bucket[1 + capacity]);
  cells[0] = {~std::uint64_t{0}, {0, 0}};
  if (cells_) std::ranges::copy(used(), &cells[1]);
  cells_ = std::move(cells);
  state_.capacity = capacity;
}

// The slot of a key's cell, or the free one where it would go. Cells' `ignored` bits count as 0.
inline std::size_t Sketch::slot_of(std::uint64_t key, std::size_t home,
                                   std::uint64_t ignored) const {
  const std::size_t mask = slots_.size() - 1;
  std::size_t slot = home & mask;
  while (slots_[slot] && (cells_[slots_[slot]].key & ~ignored) != key) {
    slot = (slot + (scrambled(key) >> 48 | 1)) & mask;
  }
  return slot;
}

bool Sketch::all_stay_apart(unsigned shift, std::uint64_t newcomer) {
  std::ranges::fill(slots_, 0);
  const std::uint64_t ignored = offset_mask(shift);
  for (std::size_t place = 1; place <= size(); ++place) {
    const std::uint64_t key = cells_[place].key & ~ignored;
    std::uint16_t& slot = slots_[slot_of(key, home_of(key, shift), ignored)];
    if (slot || key == (newcomer & ~ignored)) return false;
    slot = static_cast<std::uint16_t>(place);
  }
  return true;
}

void Sketch::index_cells() {
  for (std::size_t place = 1; place <= size(); ++place) {
    const std::uint64_t key = cells_[place].key;
    slots_[slot_of(key, home_of(key, shift()))] = static_cast<std::uint16_t>(place);
  }
}

// The place of the cell that holds a value, or 0 for none.
std::size_t Sketch::find(std::uint64_t bits) const {
  const std::uint64_t key = bits & ~offset_mask(shift());
  return slots_[slot_of(key, home_of(key, shift()))];
}

// The place of a key's cell, or 0 if the key is new and there is no room.
inline std::size_t Sketch::find_or_insert(std::uint64_t key, std::size_t home) {
  std::uint16_t& place = slots_[slot_of(key, home)];
  if (!place && size() < capacity()) {
    place = static_cast<std::uint16_t>(++state_.size);
    cells_[place] = {key, {0, 0}};
  }
  return place;
}

// Adds a cell of this shift or a lower one, and gives its place. That is 0 if there is no room.
inline std::size_t Sketch::absorb(std::uint64_t finer_key, Load load) {
  const std::uint64_t offset = finer_key & offset_mask(shift()), key = finer_key - offset;
  const std::size_t place = find_or_insert(key, home_of(key, shift()));
  load.moment += load.mass * static_cast<double>(static_cast<std::int64_t>(offset));
  if (place) cells_[place].load.add(load);
  return place;
}

// In place: a cell is only ever written at or before the one being read.
void Sketch::coarsen(unsigned shift) {
  if (shift == kMostShift && capacity() < kCoarsestCells) allocate(kCoarsestCells);
  const std::span<const Bucket> finer = used();
  if (state_.shift == 0 && shift > 0) {
    const double least = recurring_mass();
    for (const auto& [key, load] : finer) {
      if (load.mass > least) state_.heavy.hold_whole(key, load.mass);
    }
  }
  std::ranges::fill(slots_, 0);
  state_.size = 0;
  state_.shift = shift;
  for (const Bucket& cell : finer) absorb(cell.key, cell.load);
}

void Sketch::raise_exponent(int exponent) {
  const int change = state_.exponent - exponent;
  if (change >= 0) return;
  for (Bucket& cell : std::span(&cells_[1], size())) cell.load = scaled(cell.load, change);
  for (double* mass : {&state_.mass, &state_.expected}) *mass = std::ldexp(*mass, change);
  state_.heavy.scale(change);
  state_.exponent = exponent;
}

void Sketch::require_room(std::uint64_t values) const {
  if (values > kMostValues - count())
    throw std::length_error("a sketch holds at most 2**53 values");
}

// Adds values until one finds no room, and says how many. All cells are found before any is
// written: a store whose address waits for the cache would hold up each load behind it.
std::size_t Sketch::add_located(const Block& block, Located& located) {
  std::size_t size = block.size();
  const double* const weights = block.companion.empty() ? block.x.data() : block.companion.data();
  const std::uint16_t* const slots = slots_.data();
  const std::size_t mask = slots_.size() - 1;
  Bucket* const cells = cells_.get();
  std::uint64_t* const places = located.slots;
  for (std::size_t i = 0; i < size; i += 8) {
    prefetch(&block.x[i], kFarAhead);
    prefetch(weights + i, kFarAhead);
  }
  for (std::size_t i = 0; i < size; ++i) {
    std::size_t place = slots[located.slots[i] & mask];
    if (cells[place].key != located.keys[i]) [[unlikely]] {
      place = find_or_insert(located.keys[i], located.slots[i]);
      if (!place) size = i;
    }
    places[i] = place;
  }
  const double crowded = crowded_mass(), gap = sampling_gap();
  double heaviest = 0;
  if (const std::optional<Load> run = located.run(size)) {
    cells[places[0]].load.add(*run);
    heaviest = cells[places[0]].load.mass;
  } else if (shift() == 0) {
    for (std::size_t i = 0; i < size; ++i) cells[places[i]].load.mass += located.loads[i].mass;
  } else {
    for (std::size_t i = 0; i < size; ++i) {
      cells[places[i]].load.add(located.loads[i]);
      heaviest = std::max(heaviest, cells[places[i]].load.mass);
    }
  }
  if (shift() == 0 || heaviest <= crowded) return size;

  std::uint64_t* const chosen = located.keys;
  std::size_t count = 0;
  for (std::size_t i = 0; i < size; ++i) {
    chosen[count] = i;
    count += cells[places[i]].load.mass > crowded;
  }
  for (const std::uint64_t i : std::span(chosen, count)) {
    state_.heavy.offer(bits_of(block.x[i]), located.loads[i].mass, gap);
  }
  return size;
}

double Sketch::factor() const {
  return std::bit_cast<double>(static_cast<std::uint64_t>(1023 - state_.exponent) << 52);
}

// Fits the unit to the block first.
double Sketch::mass_of(const Block& block, double largest_weight) {
  const int steps = (std::ilogb(largest_weight) + 19 * kExponentStep / 2) / kExponentStep - 9;
  raise_exponent(std::min(steps * kExponentStep, kMostExponent));
  if (block.companion.empty()) return static_cast<double>(block.size()) * factor();
  return simd::kernels<SketchKernels>().total(block.companion, factor());
}

void Sketch::expect(const Block& block, double largest_weight) {
  const double mass = mass_of(block, largest_weight);
  state_.expected += mass;
}

void Sketch::admit(const Block& block, double largest_weight) {
  require_room(block.size());
  const double mass = mass_of(block, largest_weight);
  state_.mass += mass;
  state_.count += block.size();
  state_.weighted |= !block.companion.empty();
  if (block.size() < Located::kSize) return;
  state_.commonest.reset();
  double most = state_.mass / 8;
  for (const auto& entry : state_.heavy.entries()) {
    if (entry.mass > most) most = entry.mass, state_.commonest = std::bit_cast<double>(entry.bits);
  }
}

Block Sketch::skim(const Block& block, BlockBuffer<Located::kSize>& rest) {
  if (!state_.commonest) return block;
  const auto [size, mass] =
      simd::kernels<SketchKernels>().skim(block, *state_.commonest, factor(), rest);
  if (size == block.size()) return block;
  absorb(bits_of(*state_.commonest), {mass, 0});
  state_.heavy.hold(bits_of(*state_.commonest), mass);
  return {{rest.x, size}, {rest.companion, block.companion.empty() ? 0 : size}};
}

void Sketch::place(std::span<const Bucket> finer) {
  for (const auto& [key, load] : finer) {
    while (!absorb(key, load)) coarsen(shift() + 1);
  }
}

void Sketch::place(const Block& block) {
  const auto locate = simd::kernels<SketchKernels>().locate;
  Located located;
  BlockBuffer<Located::kSize> rest;
  for (std::size_t done = 0; done < block.size(); done += Located::kSize) {
    Block part = skim(block.slice(done, std::min(Located::kSize, block.size() - done)), rest);
    for (;;) {
      locate(part, shift(), factor(), located);
      const std::size_t added = add_located(part, located);
      if (added == part.size()) break;
      part = part.slice(added, part.size() - added);
      make_room(bits_of(part.x[0]),
                [&](Census& census) { census.add(block.slice(done, block.size() - done)); });
    }
  }
}

void Sketch::merge(const Sketch& other) {
  if (other.count() == 0) return;
  require_room(other.count());
  raise_exponent(other.state_.exponent);
  const int change = other.state_.exponent - state_.exponent;
  if (other.shift() > shift()) coarsen(other.shift());
  state_.count += other.count();
  state_.mass += std::ldexp(other.state_.mass, change);
  state_.weighted |= other.is_weighted();
  const double crowded = crowded_mass();
  for (const Bucket& cell : other.used()) {
    const Load load = scaled(cell.load, change);
    std::size_t place;
    while (!(place = absorb(cell.key, load))) {
      make_room(cell.key, [&](Census& census) {
        for (const Bucket& each : other.used()) census.add(each.key);
      });
    }
    if (other.shift() == 0 && shift() > 0 && cells_[place].load.mass > crowded) {
      state_.heavy.offer(cell.key, load.mass, sampling_gap());
    }
  }
  for (const auto& entry : other.state_.heavy.entries()) {
    state_.heavy.hold(entry.bits, std::ldexp(entry.mass, change));
  }
}

std::vector<Sketch::Bucket> Sketch::sorted() const {
  std::vector<Bucket> cells(used().begin(), used().end());
  const auto rank = [](const Bucket& cell) { return rank_of(cell.key); };
  if (!std::ranges::is_sorted(cells, {}, rank)) std::ranges::sort(cells, {}, rank);
  return cells;
}

CellArrays Sketch::cells() const {
  CellArrays arrays;
  for (const auto& [key, load] : sorted()) {
    const bool negative = key >> 63;
    const std::uint64_t first = negative && key << 1 == 0;  // 0 belongs to the cell on its right.
    // Without a moment every value is the key itself, unless a weight has underflowed.
    const bool point = load.moment == 0 && !first && !is_weighted();
    const std::uint64_t last = point ? 0 : offset_mask(shift());
    const double inner = std::bit_cast<double>(key + first),
                 outer = std::bit_cast<double>(key + last);
    const double outward =
        last > first && load.mass > 0 ? (load.moment / load.mass - first) / (last - first) : 0;
    arrays.left.push_back(negative ? outer : inner);
    arrays.right.push_back(negative ? inner : outer);
    arrays.mass.push_back(load.mass);
    arrays.share.push_back(std::clamp(negative ? outward : 1 - outward, 0.0, 1.0));
  }
  return arrays;
}

// The rest were met by chance. They would add nothing, and a saved file would reveal them.
std::vector<HeavyValue> Sketch::heavy() const {
  std::vector<HeavyValue> values;
  for (const auto& entry : state_.heavy.entries()) {
    if (entry.mass > recurring_mass() || mass_at(entry.bits) > crowded_mass()) {
      values.push_back({std::bit_cast<double>(entry.bits), entry.mass});
    }
  }
  std::ranges::sort(values, {}, &HeavyValue::value);
  return values;
}

}  // namespace steinbound::sketch
