// A sketch's saved form, which docs/formats/sketch.md draws.
#include <bit>
#include <cmath>

#include "base/bytes.hpp"
#include "sketch/sketch.hpp"

namespace steinbound::sketch {

std::string Sketch::to_bytes() const { return bytes_of(sorted()); }

std::string Sketch::bytes_of(std::span<const Bucket> cells) const {
  ByteWriter out;
  out.integer(state_.count);
  out.integer(state_.weighted);
  out.integer((state_.exponent + kMostExponent) / kExponentStep);
  out.integer(state_.shift);
  out.integer(state_.size);
  for (const auto& [key, load] : cells) {
    out.integer(key);
    out.real(load.mass);
    out.real(load.moment);
  }
  out.integer(capacity());
  const std::vector<HeavyValue> values = heavy();
  out.integer(values.size());
  for (const auto& [value, mass] : values) {
    out.real(value);
    out.real(mass);
  }
  return out.bytes();
}

Sketch Sketch::from_bytes(std::string_view bytes, int version) {
  const auto read = [](ByteReader& in, unsigned, std::span<Bucket> cells) {
    for (auto& [key, load] : cells) {
      key = in.integer("cell's key");
      load = {in.finite("cell's mass"), in.finite("cell's moment")};
    }
  };
  return read_with(read, bytes, version);
}

Sketch Sketch::read_with(const CellReader& read, std::string_view bytes, int version) {
  const auto require = [](bool holds, const char* fault) {
    if (!holds) ByteReader::require(false, fault);
  };
  ByteReader in(bytes);
  const std::uint64_t count = in.integer("count of values", kMostValues);
  const bool weighted = in.integer("flag for weights", 1);
  const auto unit = static_cast<int>(in.integer("unit of mass", 2 * kMostExponent / kExponentStep));
  const auto shift = static_cast<unsigned>(in.integer("shift", kMostShift));
  std::vector<Bucket> cells(
      in.integer("count of cells", std::min<std::uint64_t>(kCapacity, count)));
  read(in, shift, cells);

  const std::uint64_t last = offset_mask(shift);
  double previous = -INFINITY, total = 0;
  for (const auto& [key, load] : cells) {
    require(std::isfinite(std::bit_cast<double>(key)), "its cell's key is not finite");
    const double outer = std::bit_cast<double>(key | last);
    require((key & last) == 0 && (outer != 0 || key == 0), "a key does not fit the shift");
    require(outer > previous, "its cells are out of order");
    require(!std::signbit(load.mass) && load.mass < 0x1p200, "a cell's mass is out of range");
    // Rounding, or a mass that underflowed, may leave the mean a little outside its cell.
    require(!std::signbit(load.moment) && load.moment <= (load.mass + 0x1p-1000) * 8 * last,
            "a cell's mean lies outside it");
    previous = outer;
    total += load.mass;
  }
  const std::size_t capacity = version == 1 ? kCapacity : in.integer("capacity", kCapacity);
  require(capacity >= std::max(cells.size(), shift < kMostShift ? kLeastCapacity : kCoarsestCells),
          "its capacity is too small");

  Sketch sketch(shift, capacity);
  sketch.place(cells);
  sketch.state_.count = count;
  sketch.state_.mass = total;
  sketch.state_.weighted = weighted;
  sketch.state_.exponent = unit * kExponentStep - kMostExponent;
  previous = -INFINITY;
  const std::size_t most = shift > 0 ? HeavyValues::kMost : 0;
  for (auto left = version == 1 ? 0 : in.integer("count of heavy values", most); left > 0; --left) {
    const double value = in.finite("heavy value"), mass = in.finite("heavy value's mass");
    const std::size_t place = sketch.find(bits_of(value));
    require(value > previous, "its heavy values are out of order");
    require(place && mass >= 0 && mass <= 2 * sketch.cells_[place].load.mass + 0x1p-1000,
            "a heavy value does not fit its cell");
    sketch.state_.heavy.hold(bits_of(value), mass);
    previous = value;
  }
  in.finish();
  if (count == 0) {
    require(!weighted && unit == 0 && shift == 0, "it is empty, but has a scale");
  } else if (weighted) {
    require(total >= (unit == 0 ? 0x1p-178 : 0x1p-64), "its masses do not fit their unit");
  } else {
    require(sketch.state_.exponent == 0 && total == static_cast<double>(count),
            "its masses do not add up to its count of values");
  }
  return sketch;
}

}  // namespace steinbound::sketch
