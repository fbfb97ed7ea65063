"""The twin's long seasons, from the whole stream. `now` counts its values, with the reference."""

from dataclasses import dataclass

import numpy as np


def period_of(means):
    clipped = len(means) // 128 + 1
    low, high = np.sort(means)[[clipped, -1 - clipped]]
    if low == high:
        return 0, 0
    heights = np.floor((np.clip(means, low, high) - low) / (high - low) * 1024)
    lags = np.arange(1, len(means) // 3 + 1)
    gaps = np.array([np.mean((heights[lag:] - heights[:-lag]) ** 2) for lag in lags])
    usual = np.cumsum(gaps) / lags
    misfits = np.where(gaps - gaps[0] < usual * len(means) / lags / 48, gaps / usual, 1)
    troughs = np.r_[misfits[1:] >= misfits[:-1], False]
    good = np.cumsum(misfits <= 1.25 * misfits.min() + 0.03) > 0
    found = lags[troughs & good]
    return found[0] if len(found) and misfits.min() <= 0.5 else 0, high - low


@dataclass
class Scale:
    block: int
    shortest: int
    period: int = 0
    swing: float = 0
    until: int = 0  # this and the next count blocks from the history's start
    changed: int = 0
    offset: float = 0


class Seasons:
    def __init__(self, x, known):
        self.x, self.known, self.origin = x, known, 0 if known else None
        self.scales = [Scale(16, 19), Scale(128, 12), Scale(1024, 12)]
        if known >= 64:
            self.learn(known)

    def means(self, scale, now):
        x = self.x[self.origin : now]
        return x[: len(x) - len(x) % scale.block].reshape(-1, scale.block).mean(axis=1)

    def moved(self, scale, now):
        means = self.means(scale, now)
        means[: max(scale.changed, 0)] += scale.offset * (len(means) < scale.until)
        return means

    def alive(self, now):
        return [s for s in self.scales if s.period and (now - self.origin) // s.block < s.until]

    def learn(self, now):
        for scale in self.scales:
            means = self.moved(scale, now)
            if len(means) < 3 * scale.shortest:
                continue
            period, swing = period_of(means[-512:])
            if period < scale.shortest:
                continue
            if len(means) >= scale.until:
                scale.offset = 0
            scale.period, scale.swing = period, swing
            scale.until = len(means) + len(means[-512:]) + period

    def band(self, scale, now, nearest, furthest, margin):
        part = self.moved(scale, now)[::-1][:512][nearest : furthest + 1]
        return part.min() - margin * scale.swing, part.max() + margin * scale.swing

    def fence(self, now):
        bands = [self.band(s, now, 2, 2 * s.period, 0.5) for s in self.alive(now)]
        return (np.min(bands), np.max(bands)) if bands else (-np.inf, np.inf)

    def expect(self, now, age, level):
        for scale in self.alive(now):
            slack = scale.period // 16 + 2
            for back in (scale.period, 2 * scale.period):
                low, high = self.band(scale, now, back - slack, back + slack, 0.25)
                if low <= level <= high and age <= 64 * scale.period * scale.block:
                    return True
        return False

    def explain(self, now, age, length):
        if self.origin is None:
            self.origin = now - (age if age <= 4096 else 1024)
        level = self.x[now - min(max(length, 16), 32) : now].mean()
        if self.expect(now, age, level):
            return True
        self.learn(now)
        return self.expect(now, age, level)

    def move(self, now, lag):
        for scale in self.alive(now):
            means = self.means(scale, now)
            scale.offset = self.x[now - min(lag, 32) : now].mean() - means[-scale.period]
            scale.until -= (scale.until - len(means)) // 2
            scale.changed = len(means) - lag // scale.block
