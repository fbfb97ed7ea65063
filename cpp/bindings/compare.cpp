#include <optional>
#include <tuple>

#include "bindings/arrays.hpp"
#include "compare/both_distances.hpp"
#include "compare/contrast.hpp"
#include "compare/fill.hpp"
#include "compare/group_order.hpp"
#include "compare/paired_counts.hpp"

namespace steinbound::bindings::for_compare {
namespace {

using namespace compare;

template <class T>
using Plain = py::array_t<T, py::array::c_style | py::array::forcecast>;
// The fields of a TextView.
using TextArrays = std::tuple<Plain<std::int64_t>, Plain<std::uint8_t>, std::optional<Plain<bool>>,
                              std::optional<Plain<std::int32_t>>>;

template <class T>
std::span<const T> all_of(const Plain<T>& array) {
  return {array.data(), static_cast<std::size_t>(array.size())};
}

TextView view_of(const TextArrays& arrays) {
  const auto& [offsets, bytes, valid, codes] = arrays;
  TextView text{all_of(offsets), {}, {}, {}, codes.has_value()};
  text.bytes = {reinterpret_cast<const char*>(bytes.data()), all_of(bytes).size()};
  if (valid) text.valid = all_of(*valid);
  if (codes) text.codes = all_of(*codes);
  if (text.offsets.empty() || (valid && text.valid.size() != text.strings())) {
    throw py::value_error("expected an offset and a flag for each string");
  }
  return text;
}

Values rounded(const py::array& array) {
  Values values = values_of(array);
  values.may_round = true;
  return values;
}

// Each job is a summary or None, and an array of numbers or the arrays of a text.
py::list fill(const std::vector<std::pair<py::object, py::object>>& jobs, std::size_t workers) {
  std::vector<AnyAddition> additions;
  std::vector<TextArrays> texts;
  for (const auto& [summary, data] : jobs) {
    if (py::isinstance<py::array>(data)) {
      const Values values = rounded(py::reinterpret_borrow<py::array>(data));
      additions.push_back(
          Addition<PackedColumn, Values>{summary.cast<const PackedColumn*>(), values});
    } else {
      texts.push_back(data.cast<TextArrays>());
      additions.push_back(
          Addition<TextColumn, TextView>{summary.cast<const TextColumn*>(), view_of(texts.back())});
    }
  }
  return py::cast(unlocked([&] { return filled(additions, workers); }));
}

py::bytes name_in(const Dictionary& dictionary, std::size_t place) {
  if (place >= dictionary.entries().size()) throw py::index_error();
  return dictionary.name(place);
}

template <class Summary>
py::class_<Summary> bind_summary(py::module_& m, const char* name) {
  return py::class_<Summary>(m, name)
      .def_property_readonly("count", &Summary::count)
      .def(
          "merged",
          [](const Summary& self, const Summary& other) {
            Summary both = self;
            both.merge(other);
            return both;
          },
          py::call_guard<py::gil_scoped_release>())
      .def("to_bytes", [](const Summary& self) { return py::bytes(self.to_bytes()); })
      .def_static("from_bytes", &Summary::from_bytes);
}

void bind(py::module_& m) {
  m.attr("LISTED_ALIKE") = PairedCounts::kListed;
  m.attr("LONGEST_NAME") = TextColumn::kLongestName;
  bind_summary<PackedColumn>(m, "PackedColumn")
      .def("opened", &PackedColumn::opened)
      .def_static("of_sketch", [](const sketch::Sketch& sketch) {
        PackedColumn column;
        column.merge(sketch);
        return column;
      });
  py::class_<NumberColumn>(m, "NumberColumn")
      .def(py::init([](const py::array& array) {
        const Values values = rounded(array);
        return unlocked([&] { return column_of(values); });
      }))
      .def_property_readonly("count", &NumberColumn::count)
      .def_property_readonly("infinities", &NumberColumn::infinities)
      .def_property_readonly("finite", &NumberColumn::finite);
  bind_summary<TextColumn>(m, "TextColumn")
      .def("name", [](const TextColumn& self, std::size_t i) { return name_in(self.named(), i); })
      .def("counts", [](const TextColumn& self) {
        const auto entries = self.named().entries();
        Plain<std::uint64_t> hashes(std::ssize(entries));
        std::vector<double> counts, buckets(self.unnamed().begin(), self.unnamed().end());
        const bool exact = buckets.empty();
        buckets.resize(TextColumn::kBuckets);
        for (const auto& entry : entries) {
          hashes.mutable_data()[counts.size()] = entry.hash;
          counts.push_back(static_cast<double>(entry.count));
          buckets[TextColumn::bucket_of(entry.hash)] += counts.back();
        }
        return py::make_tuple(hashes, array_of(std::move(counts)), array_of(std::move(buckets)),
                              exact);
      });
  py::class_<Dictionary>(m, "Dictionary")
      .def(py::init())
      .def("__len__", [](const Dictionary& self) { return self.entries().size(); })
      .def("name", name_in)
      .def("paired_counts",
           [](Dictionary& self, const TextArrays& first, const TextArrays& second) {
             const TextView u = view_of(first), v = view_of(second);
             PairedCounts found = unlocked([&] { return paired_counts(self, u, v); });
             Plain<std::size_t> places(std::ssize(found.places), found.places.data());
             return py::make_tuple(places, array_of(std::move(found.first)),
                                   array_of(std::move(found.second)),
                                   array_of(std::move(found.repeats)));
           })
      .def("number", [](Dictionary& self, const TextArrays& arrays) {
        const TextView text = view_of(arrays);
        Plain<std::int32_t> numbers(static_cast<py::ssize_t>(text.rows()));
        std::int32_t* const out = numbers.mutable_data();
        unlocked([&] { self.add(text, 0, text.rows(), out); });
        return numbers;
      });
  m.def("fill", fill);
  m.def("group_order", [](const Plain<std::int32_t>& numbers, std::size_t groups) {
    Plain<std::int64_t> order(numbers.size());
    const std::span out(order.mutable_data(), all_of(numbers).size());
    return py::make_tuple(order,
                          unlocked([&] { return group_order(all_of(numbers), groups, out); }));
  });
  m.def("both_distances", [](const py::array& x, const py::array& y, std::size_t workers) {
    const Values u = values_of(x), v = values_of(y);
    const auto found = unlocked([&] { return both_distances(u, v, workers); });
    return found ? std::optional(std::pair(found->area, found->gap)) : std::nullopt;
  });
  m.def("contrast", [](const NumberColumn& u, const NumberColumn& v, double n, double count,
                       double band) {
    if (!u.finite().count() || !v.finite().count()) throw py::value_error("expected finite values");
    Contrast c = unlocked([&] { return contrast_of(u, v, n, count, band); });
    return py::make_tuple(c.means, c.deviations, c.kurtoses, c.noises, c.area, c.gap, c.beyond_band,
                          c.heaviest, c.bulk, std::tuple{c.widest.x, c.widest.f, c.widest.g},
                          array_of(std::move(c.outline)));
  });
}

const Area area{"compare", bind};

}  // namespace
}  // namespace steinbound::bindings::for_compare
