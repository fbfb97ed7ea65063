#include "sketch/sketch.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <stdexcept>

namespace steinbound::sketch {
namespace {

std::uint64_t bits_of(double x) { return std::bit_cast<std::uint64_t>(x + 0.0); }

Load scaled(const Load& load, int exponent) {
  if (exponent == 0) return load;
  return {std::ldexp(load.mass, exponent), std::ldexp(load.moment, exponent)};
}

void add_to(Load& total, Load load) {
  total = {total.mass + load.mass, total.moment + load.moment};
}

}  // namespace

// The cells are left unwritten, so that a small sketch occupies few pages.
Sketch::Sketch(unsigned shift) : table_(new Table), shift_(std::min(shift, kMostShift)) {
  std::ranges::fill(table_->slots, 0);
  table_->cells[0] = {~std::uint64_t{0}, {0, 0}};
}

// Null if the key is new and there is no room.
Sketch::Cell* Sketch::find_or_insert(std::uint64_t key, std::uint64_t hash) {
  const auto stride = static_cast<std::uint16_t>(hash >> 24 | 1);
  auto slot = static_cast<std::uint16_t>(hash >> (64 - kSlotBits));
  for (; table_->slots[slot]; slot += stride) {
    Cell& cell = table_->cells[table_->slots[slot]];
    if (cell.key == key) return &cell;
  }
  if (size_ == kCapacity) return nullptr;
  table_->slots[slot] = static_cast<std::uint16_t>(++size_);
  return &(table_->cells[size_] = {key, {0, 0}});
}

// Adds a cell of this shift or a lower one, if there is room.
bool Sketch::absorb(Cell finer) {
  const std::uint64_t offset = finer.key & offset_mask(shift_), key = finer.key - offset;
  Cell* const cell = find_or_insert(key, hash_of(key, shift_));
  if (!cell) return false;
  finer.load.moment += finer.load.mass * static_cast<double>(static_cast<std::int64_t>(offset));
  add_to(cell->load, finer.load);
  return true;
}

// In place: a cell is only ever written at or before the one being read.
void Sketch::coarsen(unsigned shift) {
  const std::span<Cell> finer = used();
  std::ranges::fill(table_->slots, 0);
  size_ = 0;
  shift_ = shift;
  for (const Cell& cell : finer) absorb(cell);
}

// Coarsens a full sketch. Exact values need some forty doublings, so the shifts that the upcoming
// keys rule out are skipped: keys that hash to more bits than there is room for are too many.
template <class Upcoming>
void Sketch::make_room(const Upcoming& upcoming) {
  const auto is_too_fine = [&](unsigned shift) {
    std::ranges::fill(table_->slots, 0);
    std::size_t distinct = 0;
    const auto mark = [&](std::uint64_t key) {
      const std::uint64_t bit = hash_of(key & ~offset_mask(shift), shift) >> (60 - kSlotBits);
      std::uint16_t& word = table_->slots[bit / 16];
      distinct += ~word >> bit % 16 & 1;
      word |= 1 << bit % 16;
    };
    for (const Cell& cell : used()) mark(cell.key);
    upcoming(mark);
    return distinct > kCapacity;
  };
  unsigned too_fine = shift_;
  for (unsigned step = shift_ == 0 ? 32 : 0; step > 0; step /= 2) {
    if (too_fine + step < kMostShift && is_too_fine(too_fine + step)) too_fine += step;
  }
  coarsen(too_fine + 1);
}

void Sketch::raise_exponent(int exponent) {
  if (exponent <= exponent_) return;
  for (Cell& cell : used()) cell.load = scaled(cell.load, exponent_ - exponent);
  exponent_ = exponent;
}

void Sketch::require_room(std::uint64_t values) const {
  if (values > kMostValues - count_) throw std::length_error("a sketch holds at most 2**53 values");
}

void Sketch::add(const Block& block, double largest_weight) {
  require_room(block.values.size());
  const int steps = (std::ilogb(largest_weight) + 19 * kExponentStep / 2) / kExponentStep - 9;
  raise_exponent(std::min(steps * kExponentStep, kMostExponent));
  count_ += block.values.size();
  weighted_ |= !block.weights.empty();

  const double factor = std::ldexp(1.0, -exponent_);
  const auto locate = simd::kernels<Kernels>().locate;
  Table& table = *table_;
  Located located;
  for (std::size_t done = 0, i; done < block.values.size(); done += i) {
    const std::size_t size = std::min(Located::kSize, block.values.size() - done);
    locate(block.part(done, size), shift_, factor, located);
    for (i = 0; i < size; ++i) {
      Cell* cell = &table.cells[table.slots[located.hashes[i] >> (64 - kSlotBits)]];
      if (cell->key != located.keys[i]) [[unlikely]] {
        cell = find_or_insert(located.keys[i], located.hashes[i]);
        if (!cell) break;
      }
      add_to(cell->load, located.loads[i]);
    }
    if (i == size) continue;
    make_room([&](const auto& mark) {
      for (double x : block.values.subspan(done + i)) mark(bits_of(x));
    });
  }
}

void Sketch::merge(const Sketch& other) {
  if (other.count_ == 0) return;
  require_room(other.count_);
  raise_exponent(other.exponent_);
  if (other.shift_ > shift_) coarsen(other.shift_);
  count_ += other.count_;
  weighted_ |= other.weighted_;
  for (const Cell& cell : other.used()) {
    while (!absorb({cell.key, scaled(cell.load, other.exponent_ - exponent_)})) {
      make_room([&](const auto& mark) {
        for (const Cell& each : other.used()) mark(each.key);
      });
    }
  }
}

std::vector<Sketch::Cell> Sketch::sorted() const {
  std::vector<Cell> cells(used().begin(), used().end());
  // The bits of a negative float fall as it rises.
  std::ranges::sort(cells, {}, [](const Cell& cell) {
    const auto key = static_cast<std::int64_t>(cell.key);
    return key ^ (key >> 63 & INT64_MAX);
  });
  return cells;
}

CellArrays Sketch::cells() const {
  CellArrays arrays;
  const std::uint64_t last = offset_mask(shift_);
  for (const auto& [key, load] : sorted()) {
    const bool negative = key >> 63;
    const std::uint64_t first = negative && key << 1 == 0;  // 0 belongs to the cell on its right.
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

}  // namespace steinbound::sketch
