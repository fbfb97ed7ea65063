#include "bindings/arrays.hpp"
#include "stream/crowding.hpp"
#include "stream/harmonic.hpp"
#include "stream/monitor.hpp"

namespace steinbound::bindings::for_stream {
namespace {

using namespace stream;
using Released = py::call_guard<py::gil_scoped_release>;

Doubles copy_of(const Values& values) {
  Doubles copy(static_cast<py::ssize_t>(values.size));
  values.copy_to(copy.mutable_data());
  return copy;
}

py::tuple tuple_of(const Enclosure& e) { return py::make_tuple(e.value, e.lower, e.upper); }

// Positions travel between processes as their count and totals.
using PackedPosition = std::pair<std::uint64_t, std::array<std::pair<double, double>, kMostSlots>>;

PackedPosition packed(const Position& position) {
  PackedPosition result{position.n, {}};
  for (std::size_t slot = 0; const auto& [high, low] : position.totals)
    result.second[slot++] = {high, low};
  return result;
}

Position unpacked(const PackedPosition& position) {
  Position result{position.first, {}};
  for (std::size_t slot = 0; const auto& [high, low] : position.second)
    result.totals[slot++] = {high, low};
  return result;
}

void bind_snapshot(py::module_& m) {
  py::class_<Measure>(m, "Measure")
      .def("__bool__", [](const Measure& measure) { return !measure.cells.empty(); })
      .def_property_readonly("law", [](const Measure& measure) { return measure.law->name; })
      .def_readonly("total_weight", &Measure::total_weight)
      .def_readonly("slack", &Measure::wasserstein_slack)
      .def("cells", [](const Measure& measure) { return array_of(measure.cells); })
      .def("distances", [](const Measure& measure) {
        if (measure.cells.empty()) throw py::value_error("the measure has no point");
        const Distances distances = measure.distances();
        return py::make_tuple(tuple_of(distances.wasserstein), tuple_of(distances.kolmogorov));
      });

  py::class_<Snapshot>(m, "Snapshot")
      .def_readonly("measure", &Snapshot::measure)
      .def_readonly("peak", &Snapshot::peak)
      .def_readonly("peak_at", &Snapshot::peak_at)
      .def_readonly("largest_deviation", &Snapshot::largest_deviation)
      .def_readonly("partial_sum", &Snapshot::partial_sum)
      .def_readonly("mean", &Snapshot::mean)
      .def_readonly("std", &Snapshot::std)
      .def_readonly("long_run_std", &Snapshot::long_run_std);
}

// The steps of a stream that is run where its chunks lie.
void bind_distributed(py::class_<Monitor>& monitor) {
  monitor.def_property_readonly("is_tuned", &Monitor::is_tuned)
      .def_property_readonly("rounds", [](const Monitor& self) { return self.path().rounds; })
      .def_property_readonly("position",
                             [](const Monitor& self) { return packed(self.position()); })
      .def("flushed", &Monitor::flushed)
      .def("summarise",
           [](const Monitor& self, const PackedPosition& start, int round, const py::array& x,
              const Companion& companion, std::size_t workers) {
             const Rows columns = rows_of(x, companion);
             py::gil_scoped_release released;
             return packed(self.segment(columns).summarise(unpacked(start), round, workers));
           })
      .def("join",
           [](const Monitor& self, int round, const PackedPosition& summary,
              const PackedPosition& start) {
             Position position = unpacked(start);
             join(self.path(), round, unpacked(summary), position);
             return packed(position);
           })
      .def("replay",
           [](const Monitor& self, const PackedPosition& start, const py::array& x,
              const Companion& companion, std::size_t workers) {
             const Rows columns = rows_of(x, companion);
             return py::bytes(unlocked([&] {
               return self.replay(unpacked(start), columns, workers).to_bytes(self.path());
             }));
           })
      .def("absorbed", [](const Monitor& self, std::string_view replayed) {
        return self.absorbed(Progress::from_bytes(replayed, self.path()));
      });
}

void bind(py::module_& m) {
  bind_snapshot(m);
  m.attr("ORDINARY") = Monitor::kOrdinary;

  py::class_<Monitor> monitor(m, "Monitor");
  monitor
      .def(py::init([](std::string kind, std::optional<double> mean, std::optional<double> std,
                       std::uint64_t burn_in, double weight_exponent) {
        return Monitor({std::move(kind), mean, std, burn_in, weight_exponent});
      }))
      .def("updated",
           [](const Monitor& self, const py::array& x, const Companion& companion,
              std::size_t workers) {
             const Rows columns = rows_of(x, companion);
             py::gil_scoped_release released;
             return self.updated(columns, workers);
           })
      .def_property_readonly("n", &Monitor::n)
      .def_property_readonly("settings",
                             [](const Monitor& self) {
                               const Settings& s = self.settings();
                               return py::make_tuple(s.kind, s.mean, s.std, s.burn_in,
                                                     s.weight_exponent);
                             })
      .def("head", [](const Monitor& self) { return copy_of(self.head().x); })
      .def("head_companion", [](const Monitor& self) { return copy_of(self.head().companion); })
      .def("ordinary_range", &Monitor::ordinary_range)
      .def("profile",
           [](const Monitor& self, bool of_head) {
             std::vector<std::array<double, 8>> rows;
             for (const Stretch& s : self.stretches(of_head)) {
               rows.push_back({static_cast<double>(s.start), static_cast<double>(s.count), s.first,
                               s.last, s.sum, s.squares, s.steps, s.variance});
             }
             return std::pair(array_of(std::move(rows)), self.scale());
           })
      .def("snapshot", &Monitor::snapshot, Released())
      .def("history",
           [](const Monitor& self) {
             py::list rows;
             for (const auto& [n, distances, peak] : self.history()) {
               rows.append(py::make_tuple(n, tuple_of(distances.wasserstein),
                                          tuple_of(distances.kolmogorov), peak));
             }
             return rows;
           })
      .def("to_bytes", [](const Monitor& self) { return py::bytes(self.to_bytes()); })
      .def_static("from_bytes", &Monitor::from_bytes);
  bind_distributed(monitor);

  m.def("partial_sums", [](const py::array& x, double mean, double std, std::size_t workers) {
    const Rows columns = rows_of(x);
    Doubles z(static_cast<py::ssize_t>(columns.size()));
    double* const out = z.mutable_data();
    Position start;
    unlocked(
        [&] { Monitor({.mean = mean, .std = std}).segment(columns).trace(start, out, workers); });
    return z;
  });

  m.def("ignore_crowding", [](bool ignored) { Crowding::ignored = ignored; });

  m.def("harmonic_weights", [](py::ssize_t n, std::size_t workers) {
    Doubles weights(n);
    const std::span<double> out = output_of(weights);
    unlocked([&] { harmonic_weights(out, workers); });
    return weights;
  });
}

const Area area{"stream", bind};

}  // namespace
}  // namespace steinbound::bindings::for_stream
