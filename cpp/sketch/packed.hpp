// An unweighted sketch at rest, in under 64,000 bytes. A cell then takes about ten bytes in place
// of thirty, and nothing of it is rounded. docs/formats/table-sketch.md draws them.
//
// Adding values never shortens the packed cells. So the least shift at which they fit depends on
// the values alone, and not on their order or on when they were packed.
#pragma once

#include <string>
#include <string_view>

#include "sketch/sketch.hpp"

namespace steinbound::sketch {

class PackedSketch {
 public:
  static constexpr std::size_t kCapacity = 6'400, kMostBytes = 60'000;

  PackedSketch() { state_.capacity = kCapacity; }
  // Takes what `opened` gave, and coarsens it until it fits.
  explicit PackedSketch(Sketch&& sketch);

  Sketch opened() const;
  std::uint64_t count() const { return state_.count; }

  std::string to_bytes() const;
  static PackedSketch from_bytes(std::string_view bytes);

 private:
  Sketch::State state_;
  std::string cells_, skips_;

  static_assert(sizeof state_ + 256 + kMostBytes < 64'000);
};

}  // namespace steinbound::sketch
