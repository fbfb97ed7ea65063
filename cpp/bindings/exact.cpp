#include <algorithm>
#include <optional>

#include "bindings/arrays.hpp"
#include "distance/bounded.hpp"
#include "distance/exact/between_samples.hpp"
#include "distance/exact/columns.hpp"
#include "distance/exact/normal_curve.hpp"
#include "distance/exact/short_columns.hpp"
#include "distance/exact/witness.hpp"

namespace steinbound::bindings::for_exact {
namespace {

using namespace exact;

// A law that a Python object describes. Only the calling thread asks it anything.
class PythonCurve final : public LawCurve {
 public:
  explicit PythonCurve(py::handle law)
      : LawCurve(law.attr("median").cast<double>(), law.attr("discrete").cast<bool>(), false),
        law_(law) {}

  void heights(std::span<const double> x, std::span<double> out) const override {
    ask("heights", out, x);
  }

  void crossings(std::span<const double> heights, std::span<double> out) const override {
    ask("crossings", out, heights);
  }

  void areas(std::span<const double> starts, std::span<const double> stops,
             std::span<double> out) const override {
    ask("areas", out, starts, stops);
  }

 private:
  template <class... Spans>
  void ask(const char* method, std::span<double> out, Spans... arguments) const {
    const py::gil_scoped_acquire gil;
    const Doubles answer =
        law_.attr(method)(Doubles(py::ssize_t(arguments.size()), arguments.data())...);
    if (span_of(answer).size() != out.size())
      throw py::value_error("the law gave too few or too many values");
    std::ranges::copy(span_of(answer), out.begin());
  }

  py::handle law_;
};

// `v` is an array, a normal law's (mean, standard deviation), or an object with a LawCurve's
// members. Arrays have one axis, or two with a row for each distance.
class Operands {
 public:
  Operands(const py::array& u, py::handle v, py::handle u_weights, py::handle v_weights,
           bool omit_nan, std::size_t workers) {
    columns_[0] = columns_of(u, u_weights);
    if (py::isinstance<py::array>(v)) {
      columns_[1] = columns_of(py::reinterpret_borrow<py::array>(v), v_weights);
    } else {
      if (py::isinstance<py::tuple>(v)) {
        const auto [mean, deviation] = v.cast<std::pair<double, double>>();
        curve_ = normal_curve(mean, deviation);
      } else {
        curve_ = std::make_unique<PythonCurve>(v);
      }
      columns_[1].first.x = Values::of({&curve_->median, 1});
    }
    options_.workers = workers;
    for (std::size_t side : {0, 1}) {
      // An integer that float64 would round is read as NaN too, and must not be dropped.
      const ValueType type = columns_[side].first.x.type;
      options_.omit_nan[side] = omit_nan && type != ValueType::i64 && type != ValueType::u64;
    }
  }

  void area(std::span<double> out, std::vector<SignedPiece>* signs = nullptr) const {
    if (!curve_ && are_short(columns_, out.size())) {
      const py::gil_scoped_release released;
      short_column_areas(columns_, options_.workers, out);
      if (std::ranges::all_of(out, [](double distance) { return std::isfinite(distance); })) return;
    }
    run(curve_ ? area_against_law(*curve_, signs) : area_between_samples(signs), out);
  }

  void steps(std::span<double> out, Solve solve) const {
    if (curve_) throw py::type_error("expected two samples");
    run(steps_between_samples(std::move(solve)), out);
  }

  void gap(std::span<double> out) const {
    run(curve_ ? gap_against_law(*curve_) : gap_between_samples(), out);
  }

  // Has both sides, which must be vectors of native int64, read as differences from `origin`.
  void count_from(std::int64_t origin) {
    for (SpacedSamples& side : columns_) {
      Values& values = side.first.x;
      if (rows_ || values.type != ValueType::i64 || values.swapped)
        throw py::type_error("an origin needs vectors of int64");
      values.type = ValueType::f64;
      side.first.origin = origin;
    }
  }

  std::size_t count() const { return rows_.value_or(1); }

 private:
  SpacedSamples columns_of(const py::array& values, py::handle weights) {
    SpacedSamples columns;
    columns.value_spacing = spacing_of(values);
    columns.first.x = values_of(values);
    if (weights.is_none()) return columns;
    if (!py::isinstance<py::array>(weights)) throw py::type_error("weights must be an array");
    const auto array = py::reinterpret_borrow<py::array>(weights);
    columns.weight_spacing = spacing_of(array);
    columns.first.companion = values_of(array);
    columns.first.companion.may_round = true;
    if (columns.first.companion.size != columns.first.size())
      throw py::type_error("lengths differ");
    return columns;
  }

  std::ptrdiff_t spacing_of(const py::array& array) {
    if (array.ndim() == 1) return 0;
    if (array.ndim() != 2 || rows_.value_or(array.shape(0)) != std::size_t(array.shape(0))) {
      throw py::type_error("shapes differ");
    }
    rows_ = array.shape(0);
    return array.strides(0);
  }

  void run(std::unique_ptr<Meter> meter, std::span<double> out) const {
    const py::gil_scoped_release released;
    refine_columns(columns_, options_, *meter, out);
  }

  std::array<SpacedSamples, 2> columns_;
  std::unique_ptr<LawCurve> curve_;
  RefineOptions options_;
  std::optional<std::size_t> rows_;
};

// As Python's Metric numbers them.
enum MetricNumber { kKolmogorov, kWasserstein, kBounded };

py::object distances(int metric, const py::array& u, py::handle v, py::handle u_weights,
                     py::handle v_weights, bool omit_nan, std::size_t workers,
                     std::optional<std::int64_t> origin) {
  Operands operands(u, v, u_weights, v_weights, omit_nan, workers);
  if (origin) operands.count_from(*origin);
  const auto run = [&](std::span<double> out) {
    if (metric == kKolmogorov) return operands.gap(out);
    if (metric == kWasserstein) return operands.area(out);
    operands.steps(out, [](StepArrays steps) { return bounded_distance(steps.view()); });
  };
  if (u.ndim() == 1 && operands.count() == 1) {
    double distance;
    run({&distance, 1});
    return py::float_(distance);
  }
  Doubles out(static_cast<py::ssize_t>(operands.count()));
  run(output_of(out));
  return out;
}

py::tuple witness(const py::array& u, py::handle v, py::handle u_weights, py::handle v_weights,
                  std::size_t workers) {
  double distance;
  std::vector<SignedPiece> pieces;
  Operands(u, v, u_weights, v_weights, false, workers).area({&distance, 1}, &pieces);
  Polyline h = witness_of(std::move(pieces));
  return py::make_tuple(distance, array_of(std::move(h.knots)), array_of(std::move(h.values)),
                        std::pair(h.slopes.front(), h.slopes.back()));
}

py::tuple bounded_witness(const py::array& u, py::handle v, py::handle u_weights,
                          py::handle v_weights, std::size_t workers) {
  double distance;
  std::vector<double> knots, values;
  Operands(u, v, u_weights, v_weights, false, workers).steps({&distance, 1}, [&](StepArrays steps) {
    BoundedSolution found = solve_bounded(steps.view());
    knots = std::move(steps.edges);
    values = std::move(found.witness);
    return found.distance;
  });
  return py::make_tuple(distance, array_of(std::move(knots)), array_of(std::move(values)));
}

// The points at which F - G jumps, and its levels between them.
py::tuple steps(const py::array& u, py::handle v, py::handle u_weights, std::size_t workers) {
  double unused;
  StepArrays found;
  Operands(u, v, u_weights, py::none(), false, workers).steps({&unused, 1}, [&](StepArrays all) {
    found = std::move(all);
    return 0.0;
  });
  return py::make_tuple(array_of(std::move(found.edges)), array_of(std::move(found.levels)));
}

void bind(py::module_& m) {
  m.def("distances", distances, py::arg(), py::arg(), py::arg(), py::arg(), py::arg(), py::arg(),
        py::arg(), py::arg("origin") = py::none());
  m.def("steps", steps);
  m.def("witness", witness);
  m.def("bounded_witness", bounded_witness);
}

const Area area{"exact", bind};

}  // namespace
}  // namespace steinbound::bindings::for_exact
