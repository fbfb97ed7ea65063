// A stream along its length: at most 1,024 equal stretches, each known by a few sums. For i.i.d.
// values the stretches are exchangeable, whatever the law, and a verdict rests on that.
#pragma once

#include <memory>
#include <vector>

#include "base/bytes.hpp"
#include "base/rows.hpp"
#include "stream/path.hpp"

namespace steinbound::stream {

// Neighbouring values. The sums are of y = (x - first) * scale: taken about one of the values
// themselves, they do not cancel however wrong a claimed mean is.
struct Stretch {
  std::uint64_t start = 0;  // the values before it
  std::uint64_t count = 0;
  double first = 0;
  double last = 0;
  double sum = 0;
  double squares = 0;
  double steps = 0;     // Σ (y_{i+1} - y_i)²
  double variance = 0;  // of the companion column

  std::uint64_t end() const { return start + count; }
  void join(const Stretch& next, double scale);

  // All but the start and the count. A sum may have overflowed, so any number is read.
  void write(ByteWriter& out, bool has_companion) const;
  void read(ByteReader& in, bool has_companion);
};

// Stretches end at origin + length, origin + 2 length, ...; the length is a power of two.
struct Spacing {
  std::uint64_t origin;
  std::uint64_t length;
  double scale;

  std::uint64_t room_after(std::uint64_t n) const { return length - ((n - origin) & (length - 1)); }
  // Appends a piece, as a part of the last stretch if it goes on from that.
  void add(std::vector<Stretch>& stretches, const Stretch& piece) const;
  // The same for values that follow the first n.
  void add(std::vector<Stretch>& stretches, std::uint64_t n, Packed x, Packed companion,
           std::size_t count) const;
  // For values of any type.
  void add(std::vector<Stretch>& stretches, std::uint64_t n, const Rows& rows) const;
};

// A value that never changes, and is cheap to copy.
class Profile {
 public:
  explicit Profile(std::uint64_t origin = 0) : origin_(origin), last_{.start = origin} {}

  // The spacing once the stream has n values. Pieces that were cut for a smaller n fit it too.
  Spacing spacing(std::uint64_t n, double scale) const;
  // After pieces that go on, in order, from the profile's end.
  Profile extended(const std::vector<Stretch>& pieces, double scale) const;
  std::vector<Stretch> stretches() const;

  void write(ByteWriter& out, bool has_companion) const;
  static Profile read(ByteReader& in, std::uint64_t n, bool has_companion);

 private:
  std::uint64_t origin_;  // 0, unless the monitor was saved before it had a profile
  std::shared_ptr<const std::vector<Stretch>> earlier_;
  Stretch last_;
};

struct ProfileKernels {
  // Fills in all but the start, for `count` values from `place` on. The companion may be null.
  void (*summarise)(Packed x, Packed companion, std::size_t place, double scale, Stretch& stretch);

  template <simd::Isa>
  static const ProfileKernels& build();
};

}  // namespace steinbound::stream
