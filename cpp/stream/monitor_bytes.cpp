// A monitor's payload, as docs/formats/monitor.md draws it.
#include <bit>
#include <cmath>

#include "stream/monitor.hpp"

namespace steinbound::stream {
namespace {

constexpr std::size_t kLongestKind = 32;
constexpr std::size_t kMostReadings = 64;

void write_optional(ByteWriter& out, std::optional<double> x) {
  out.reals(x ? std::span<const double>(&*x, 1) : std::span<const double>());
}

std::optional<double> read_optional(ByteReader& in, const char* field) {
  const std::vector<double> xs = in.finites(field, 1);
  return xs.empty() ? std::nullopt : std::optional(xs[0]);
}

void write_settings(ByteWriter& out, const Settings& settings) {
  out.integer(settings.kind.size());
  for (char letter : settings.kind) out.integer(letter);
  write_optional(out, settings.mean);
  write_optional(out, settings.std);
  out.integer(settings.burn_in);
  out.real(settings.weight_exponent);
}

Settings read_settings(ByteReader& in) {
  Settings settings;
  settings.kind.resize(in.integer("kind's length", kLongestKind));
  for (char& letter : settings.kind) letter = static_cast<char>(in.integer("kind", 'z'));
  settings.mean = read_optional(in, "mean");
  settings.std = read_optional(in, "standard deviation");
  settings.burn_in = in.integer("burn-in", kMostValues);
  settings.weight_exponent = in.finite("weight exponent");
  return settings;
}

void write_reading(ByteWriter& out, const Reading& reading) {
  out.integer(reading.n);
  for (const Enclosure& e : {reading.distances.wasserstein, reading.distances.kolmogorov}) {
    for (double x : {e.value, e.lower, e.upper}) out.real(x);
  }
  out.real(reading.peak);
}

Reading read_reading(ByteReader& in, std::uint64_t most) {
  Reading reading{in.integer("history's n", most), {}, 0};
  for (Enclosure* e : {&reading.distances.wasserstein, &reading.distances.kolmogorov}) {
    for (double* x : {&e->value, &e->lower, &e->upper}) *x = in.real("history");
    ByteReader::require(e->lower <= e->value && e->value <= e->upper,
                        "its history is out of order");
  }
  reading.peak = in.finite("history");
  return reading;
}

}  // namespace

void Mark::write(ByteWriter& out, const Path& path) const {
  out.integer(position.n);
  for (std::size_t slot = 0; slot < path.slots.size(); ++slot) {
    out.real(position.totals[slot].high);
    out.real(position.totals[slot].low);
  }
  tally.write(out);
}

Mark Mark::read(ByteReader& in, const Path& path) {
  Mark mark;
  mark.position.n = in.integer("count", kMostValues);
  for (std::size_t slot = 0; slot < path.slots.size(); ++slot) {
    mark.position.totals[slot].high = in.finite("running total");
    mark.position.totals[slot].low = in.finite("running total");
  }
  mark.tally = Tally::read(in);
  return mark;
}

std::string Progress::to_bytes(const Path& path) const {
  ByteWriter out;
  out.integer(marks.size());
  for (const Mark& mark : marks) mark.write(out, path);
  out.integer(stretches.size());
  for (const Stretch& stretch : stretches) {
    out.integer(stretch.start);
    out.integer(stretch.count);
    stretch.write(out, path.has_companion);
  }
  return out.bytes();
}

Progress Progress::from_bytes(std::string_view bytes, const Path& path) {
  ByteReader in(bytes);
  Progress progress;
  for (auto left = in.integer("marks"); left > 0; --left)
    progress.marks.push_back(Mark::read(in, path));
  for (auto left = in.integer("stretches"); left > 0; --left) {
    Stretch stretch{in.integer("start"), in.integer("count")};
    stretch.read(in, path.has_companion);
    progress.stretches.push_back(stretch);
  }
  return progress;
}

std::string Monitor::to_bytes() const {
  ByteWriter out;
  write_settings(out, settings_);
  for (double x : {parameters_.shift, parameters_.scale, parameters_.factor}) out.real(x);
  out.integer(is_scaled_);
  done_.write(out, *path_);
  profile_.write(out, path_->has_companion);
  const Held none;
  for (const Held* held : {head_ ? head_.get() : &none, &held_}) {
    out.reals(held->x);
    out.reals(held->companion);
  }
  const std::vector<Reading> readings = past_readings();
  out.integer(readings.size());
  for (const Reading& reading : readings) write_reading(out, reading);
  return out.bytes();
}

// Version 1 had no profile, so one starts here, unless the head holds all the values so far. Nor
// did it lift a product's sum.
void Monitor::upgrade_from_version_1() {
  if (position().n == kHead) {
    std::vector<Stretch> pieces;
    profile_.spacing(kHead, scale()).add(pieces, 0, head());
    profile_ = profile_.extended(pieces, scale());
  } else {
    profile_ = Profile(position().n);
  }
  if (!path_->lifted_slot) return;
  Sum<>& sum = done_.position.totals[path_->lifted_slot];
  sum = {sum.high * lift_for(scale()), sum.low * lift_for(scale())};
}

Monitor Monitor::from_bytes(std::string_view bytes, int version) {
  ByteReader in(bytes);
  Monitor monitor(read_settings(in));
  const Path& path = monitor.path();
  Parameters& parameters = monitor.parameters_;
  for (double* x : {&parameters.shift, &parameters.scale, &parameters.factor})
    *x = in.finite("scaling");
  ByteReader::require(parameters.scale > 0 && parameters.factor > 0, "its scale is not positive");
  monitor.is_scaled_ = in.integer("scaling", 1);
  monitor.done_ = Mark::read(in, path);
  const std::uint64_t done = monitor.position().n;
  if (version > 1) monitor.profile_ = Profile::read(in, done, path.has_companion);

  const auto read_held = [&](const char* field) {
    Held held{in.finites(field, kHead), in.finites(field, kHead)};
    ByteReader::require(held.companion.size() == (path.has_companion ? held.x.size() : 0),
                        "its two columns differ in length");
    return held;
  };
  Held head = read_held("head");
  const Held held = read_held("held values");
  ByteReader::require(head.x.empty() ? done == 0 : head.x.size() == kHead && done >= kHead,
                      "its count does not match the values that it holds");
  if (!head.x.empty()) monitor.head_ = std::make_shared<const Held>(std::move(head));

  for (auto rows = in.integer("history's length", kMostReadings); rows > 0; --rows) {
    monitor.readings_.push_back(read_reading(in, done));
  }
  in.finish();
  if (version == 1) monitor.upgrade_from_version_1();
  try {
    // Fed again, the held values are checked, and the format is free of the size of a block.
    monitor = monitor.updated(held.columns(), 1);
    monitor.history();
  } catch (const Refusal&) {
    ByteReader::require(false, "it holds values that its path cannot take");
  }
  return monitor;
}

}  // namespace steinbound::stream
