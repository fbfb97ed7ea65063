// A sketch's saved form, which docs/sketch.md draws.
#include <bit>
#include <cmath>

#include "base/bytes.hpp"
#include "sketch/sketch.hpp"

namespace steinbound::sketch {

std::string Sketch::to_bytes() const {
  ByteWriter out;
  out.integer(count_);
  out.integer(weighted_);
  out.integer((exponent_ + kMostExponent) / kExponentStep);
  out.integer(shift_);
  out.integer(size_);
  for (const auto& [key, load] : sorted()) {
    out.integer(key);
    out.real(load.mass);
    out.real(load.moment);
  }
  return out.bytes();
}

Sketch Sketch::from_bytes(std::string_view bytes) {
  const auto require = [](bool holds, const char* fault) {
    if (!holds) ByteReader::require(false, fault);
  };
  ByteReader in(bytes);
  Sketch sketch;
  sketch.count_ = in.integer("count of values", kMostValues);
  sketch.weighted_ = in.integer("flag for weights", 1);
  const auto unit = static_cast<int>(in.integer("unit of mass", 2 * kMostExponent / kExponentStep));
  sketch.exponent_ = unit * kExponentStep - kMostExponent;
  sketch.shift_ = static_cast<unsigned>(in.integer("shift", kMostShift));
  const std::size_t size =
      in.integer("count of cells", std::min<std::uint64_t>(kCapacity, sketch.count_));

  const std::uint64_t last = offset_mask(sketch.shift_);
  double previous = -INFINITY, total = 0;
  for (std::size_t i = 0; i < size; ++i) {
    const auto key = std::bit_cast<std::uint64_t>(in.finite("cell's key"));
    const Load load{in.finite("cell's mass"), in.finite("cell's moment")};
    const double outer = std::bit_cast<double>(key | last);
    require((key & last) == 0 && (outer != 0 || key == 0), "a key does not fit the shift");
    require(outer > previous, "its cells are out of order");
    require(!std::signbit(load.mass) && load.mass < 0x1p200, "a cell's mass is out of range");
    // Rounding, or a mass that underflowed, may leave the mean a little outside its cell.
    require(!std::signbit(load.moment) && load.moment <= (load.mass + 0x1p-1000) * 8 * last,
            "a cell's mean lies outside it");
    sketch.place(key, load);
    previous = outer;
    total += load.mass;
  }
  in.finish();
  if (sketch.count_ == 0) {
    require(!sketch.weighted_ && unit == 0 && sketch.shift_ == 0, "it is empty, but has a scale");
  } else if (sketch.weighted_) {
    require(total >= (unit == 0 ? 0x1p-178 : 0x1p-64), "its masses do not fit their unit");
  } else {
    require(sketch.exponent_ == 0 && total == static_cast<double>(sketch.count_),
            "its masses do not add up to its count of values");
  }
  return sketch;
}

}  // namespace steinbound::sketch
