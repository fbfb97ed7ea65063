#include "stream/profile.hpp"

#include <algorithm>
#include <bit>

namespace steinbound::stream {
namespace {

constexpr std::uint64_t kMostStretches = 1024;
// A stream that is too short for these still has all its values, in the monitor's head.
constexpr std::uint64_t kShortestStretch = 32;

}  // namespace

// The next stretch's y are too small by `gap`.
void Stretch::join(const Stretch& next, double scale) {
  const double gap = next.first * scale - first * scale, step = next.first * scale - last * scale;
  const double moved = next.sum + static_cast<double>(next.count) * gap;
  sum += moved;
  squares += next.squares + gap * (next.sum + moved);
  steps += next.steps + step * step;
  variance += next.variance;
  count += next.count;
  last = next.last;
}

void Stretch::write(ByteWriter& out, bool has_companion) const {
  for (double field : {first, last, sum, squares, steps}) out.real(field);
  if (has_companion) out.real(variance);
}

void Stretch::read(ByteReader& in, bool has_companion) {
  for (double* field : {&first, &last}) *field = in.finite("profile");
  for (double* field : {&sum, &squares, &steps}) *field = in.real("profile");
  if (has_companion) variance = in.real("profile");
}

void Spacing::add(std::vector<Stretch>& stretches, const Stretch& piece) const {
  if (!stretches.empty() && stretches.back().end() == piece.start &&
      room_after(piece.start) != length) {
    stretches.back().join(piece, scale);
  } else {
    stretches.push_back(piece);
  }
}

void Spacing::add(std::vector<Stretch>& stretches, std::uint64_t n, Packed x, Packed companion,
                  std::size_t count) const {
  const auto summarise = simd::kernels<ProfileKernels>().summarise;
  for (std::size_t place = 0; place < count;) {
    const std::uint64_t size = std::min<std::uint64_t>(count - place, room_after(n + place));
    if (size == length) {
      // Made in place: a copy would wait for each of its fields to be stored.
      Stretch& whole = stretches.emplace_back();
      whole.start = n + place;
      whole.count = size;
      summarise(x, companion, place, scale, whole);
    } else {
      Stretch piece{n + place, size};
      summarise(x, companion, place, scale, piece);
      add(stretches, piece);
    }
    place += size;
  }
}

void Spacing::add(std::vector<Stretch>& stretches, std::uint64_t n, const Rows& rows) const {
  for_each_block<kBlock>(rows, [&](std::size_t first, const Block& block) {
    add(stretches, n + first, Packed::of(block.x.data()), Packed::of(block.companion.data()),
        block.size());
  });
}

Spacing Profile::spacing(std::uint64_t n, double scale) const {
  const std::uint64_t length = std::bit_ceil(parts_of(n - origin_, kMostStretches));
  return {origin_, std::max(length, kShortestStretch), scale};
}

Profile Profile::extended(const std::vector<Stretch>& pieces, double scale) const {
  if (pieces.empty()) return *this;
  Profile next = *this;
  const Spacing now = spacing(pieces.back().end(), scale);
  if (last_.count > 0 && pieces.back().end() - last_.start <= now.length &&
      now.length == spacing(last_.end(), scale).length) {
    for (const Stretch& piece : pieces) next.last_.join(piece, scale);
    return next;
  }
  std::vector<Stretch> all;
  all.reserve(parts_of(pieces.back().end() - origin_, now.length));
  if (earlier_ && earlier_->front().count == now.length) {
    all.assign(earlier_->begin(), earlier_->end());
  } else if (earlier_) {
    for (const Stretch& stretch : *earlier_) now.add(all, stretch);
  }
  if (last_.count > 0) now.add(all, last_);
  for (const Stretch& piece : pieces) now.add(all, piece);
  next.last_ = all.back();
  all.pop_back();
  next.earlier_ = all.empty() ? nullptr : std::make_shared<std::vector<Stretch>>(std::move(all));
  return next;
}

std::vector<Stretch> Profile::stretches() const {
  std::vector<Stretch> all = earlier_ ? *earlier_ : std::vector<Stretch>();
  if (last_.count > 0) all.push_back(last_);
  return all;
}

void Profile::write(ByteWriter& out, bool has_companion) const {
  out.integer(origin_);
  for (const Stretch& stretch : stretches()) stretch.write(out, has_companion);
}

Profile Profile::read(ByteReader& in, std::uint64_t n, bool has_companion) {
  const Profile empty(in.integer("profile's start", n));
  const std::uint64_t length = empty.spacing(n, 1).length;
  std::vector<Stretch> all;
  for (std::uint64_t start = empty.origin_; start < n; start += length) {
    all.emplace_back(Stretch{start, std::min(length, n - start)}).read(in, has_companion);
  }
  return empty.extended(all, 1);
}

}  // namespace steinbound::stream
