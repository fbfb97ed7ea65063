// A run's payload, as docs/formats/sgd.md draws it.
#include "sgd/run.hpp"
#include "stream/settings.hpp"

namespace steinbound::sgd {

std::string Descent::to_bytes() const {
  ByteWriter out;
  out.integer(burn_in_.has_value());
  out.integer(burn_in_.value_or(0));
  out.integer(n_);
  out.real(last_size_);
  for (const auto* field : {&last_iterate_, &centres_, &deviations_}) out.reals(*field);
  out.integer(epochs_.size());
  for (const auto& epoch : epochs_) {
    epoch->moments.write(out);
    for (const stream::Tally& tally : epoch->tallies) tally.write(out);
  }
  return out.bytes();
}

Descent Descent::from_bytes(std::string_view bytes, int version) {
  ByteReader in(bytes);
  const bool given = in.integer("burn-in", 1);
  const std::uint64_t burn_in = in.integer("burn-in", given ? stream::kMostValues : 0);
  Descent run(given ? std::optional(burn_in) : std::nullopt);
  run.n_ = in.integer("count", stream::kMostValues);
  run.last_size_ = in.finite("last step size");
  for (auto* field : {&run.last_iterate_, &run.centres_, &run.deviations_}) {
    *field = in.finites("coordinates", kMostCoordinates);
  }
  const std::size_t d = run.last_iterate_.size();
  const std::size_t epochs = in.integer("number of epochs", kKeptEpochs);
  ByteReader::require((d > 0) == (run.n_ > 0) && (d > 0) == (run.last_size_ > 0) &&
                          (epochs > 0) == (run.n_ > burn_in) &&
                          run.centres_.size() == (epochs ? d : 0) &&
                          run.deviations_.size() == run.centres_.size(),
                      "its count does not match its contents");
  while (run.epochs_.size() < epochs) {
    Epoch epoch(d);
    epoch.moments = StepMoments::read(in, d, version);
    for (stream::Tally& tally : epoch.tallies) tally = stream::Tally::read(in);
    run.epochs_.push_back(std::make_shared<const Epoch>(std::move(epoch)));
  }
  in.finish();
  const StepMoments all = run.moments();
  ByteReader::require(all.is_finite() && all.count <= run.n_ && (all.count > 0) == (all.time > 0),
                      "its moments are out of range");
  return run;
}

}  // namespace steinbound::sgd
