#include "sketch/packed.hpp"

#include <algorithm>
#include <cstring>

#include "base/bytes.hpp"

namespace steinbound::sketch {
namespace {

static_assert(std::endian::native == std::endian::little, "moments are copied as they lie");

constexpr std::uint64_t kSign = std::uint64_t{1} << 63;
constexpr std::size_t kLongestCell = 10 + 10 + sizeof(double);

// Seven bits a byte, the lowest first.
inline char* put(char* at, std::uint64_t number) {
  for (; number >= 128; number >>= 7) *at++ = static_cast<char>(number | 128);
  *at++ = static_cast<char>(number);
  return at;
}

inline std::uint64_t take(const char*& at) {
  std::uint64_t number = static_cast<std::uint8_t>(*at++);
  if (number < 128) return number;
  number -= 128;
  for (unsigned shift = 7; shift < 64; shift += 7) {
    const auto byte = static_cast<std::uint8_t>(*at++);
    number |= std::uint64_t{byte & 127u} << shift;
    if (byte < 128) break;
  }
  return number;
}

// The cells that were unpacked are still in order, so only those that came later need sorting.
std::string packed(std::span<const Sketch::Bucket> cells, unsigned shift) {
  const auto rank = [](const Sketch::Bucket& cell) { return rank_of(cell.key); };
  const auto late = std::ranges::is_sorted_until(cells, {}, rank);
  std::vector<Sketch::Bucket> later(late, cells.end());
  std::ranges::sort(later, {}, rank);

  const auto buffer = std::make_unique_for_overwrite<char[]>(cells.size() * kLongestCell);
  char* at = buffer.get();
  std::uint64_t expected = 0;
  const auto write = [&](const Sketch::Bucket& cell) __attribute__((always_inline)) {
    const std::uint64_t number = rank(cell) >> shift, skipped = number - expected;
    const std::uint64_t skips = skipped > 0;
    at = put(at, 2 * static_cast<std::int64_t>(cell.load.mass) + skips);
    // Sparse cells skip at random, so a short skip takes no branch.
    if (skipped < 128) [[likely]] {
      *at = static_cast<char>(skipped);
      at += skips;
    } else {
      at = put(at, skipped);
    }
    std::memcpy(at, &cell.load.moment, sizeof(double));
    at += shift > 0 ? sizeof(double) : 0;
    expected = number + 1;
  };
  auto early = cells.begin();
  for (const Sketch::Bucket& cell : later) {
    while (early != late && rank(*early) < rank(cell)) write(*early++);
    write(cell);
  }
  while (early != late) write(*early++);
  return {buffer.get(), at};
}

// Gives the next cell each time. It may read kLongestCell bytes, whatever they are.
struct Unpacker {
  const char* at;
  unsigned shift;
  std::uint64_t number = 0;

  Sketch::Bucket next() {
    const std::uint64_t head = take(at);
    const std::uint64_t skips = head & 1, byte = static_cast<std::uint8_t>(*at) & (0 - skips);
    if (byte < 128) [[likely]] {
      number += byte;
      at += skips;
    } else {
      number += take(at);
    }
    const std::uint64_t rank = number++ << shift;
    Sketch::Bucket cell{rank & kSign ? rank ^ kSign : ~rank & ~offset_mask(shift),
                        {static_cast<double>(static_cast<std::int64_t>(head >> 1)), 0}};
    if (shift == 0) return cell;
    std::memcpy(&cell.load.moment, at, sizeof(double));
    at += sizeof(double);
    return cell;
  }
};

}  // namespace

PackedSketch::PackedSketch(Sketch&& sketch) {
  for (;; sketch.coarsen(sketch.shift() + 1)) {
    std::string cells = packed(sketch.used(), sketch.shift());
    if (cells.size() > kMostBytes && sketch.shift() < kMostShift) continue;
    cells_ = std::move(cells);
    state_ = sketch.state_;
    return;
  }
}

Sketch PackedSketch::opened() const {
  Sketch sketch(0, kCapacity);
  sketch.state_ = state_;
  Unpacker cells{cells_.data(), state_.shift};
  for (Sketch::Bucket& cell : std::span(&sketch.cells_[1], state_.size)) cell = cells.next();
  sketch.index_cells();
  return sketch;
}

std::string PackedSketch::to_bytes() const {
  ByteWriter out;
  out.integer(cells_.size());
  return out.bytes() + cells_ + opened().bytes_of({});
}

PackedSketch PackedSketch::from_bytes(std::string_view bytes) {
  const std::size_t length = ByteReader(bytes).integer("length of cells", bytes.size() - 8);
  const std::string padded = std::string(bytes.substr(8, length)) + std::string(kLongestCell, 0);
  const char* const end = padded.data() + length;
  const auto read = [&](ByteReader&, unsigned shift, std::span<Sketch::Bucket> cells) {
    Unpacker from{padded.data(), shift};
    for (Sketch::Bucket& cell : cells) {
      cell = from.next();
      if (from.at > end) break;
    }
    ByteReader::require(from.at == end, "its cells do not fill their length");
  };
  Sketch sketch = Sketch::read_with(read, bytes.substr(8 + length), 2);
  ByteReader::require(!sketch.is_weighted(), "a column has weights");
  ByteReader::require(sketch.capacity() == kCapacity, "a column has the wrong capacity");
  return PackedSketch(std::move(sketch));
}

}  // namespace steinbound::sketch
