"""One sample, reduced to what an any-time interval or a comparison with another sample needs."""
