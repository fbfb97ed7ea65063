"""One row for each timed case, as a Markdown table."""

from dataclasses import dataclass

# Every row with a peer should be this much faster than the fastest, or this close to one read.
AHEAD_OF_PEER = 2.0
NEAR_READ = 1.5
# On this many values a call is all overhead, and may take this many seconds more than its peer.
FEW, OVERHEAD = 100, 2e-6

COLUMNS = (
    *("Feature", "Case", "n", "Time", "M values/s", "Fastest peer, M values/s"),
    *("Speed-up", "Time / read", "Targets", "Met"),
)


@dataclass(frozen=True)
class Row:
    section: str
    feature: str
    case: str
    n: int
    seconds: dict[str, float]
    peers: tuple[str, ...]
    targets: dict[str, float]
    limit: float | None

    def speed_up(self, name: str) -> float:
        return self.seconds[name] / self.seconds["ours"]

    def rate(self, name: str) -> str:
        return figure(self.n / self.seconds[name] / 1e6)

    def met(self) -> bool:
        ahead = all(self.speed_up(peer) >= AHEAD_OF_PEER for peer in self.peers)
        if self.n == FEW:
            ahead = all(self.seconds["ours"] <= self.seconds[p] + OVERHEAD for p in self.peers)
        near = "read" in self.seconds and 1 / self.speed_up("read") <= NEAR_READ
        stated = all(self.speed_up(name) >= least for name, least in self.targets.items())
        return (ahead or near) and stated and self.seconds["ours"] <= (self.limit or float("inf"))

    def cells(self) -> list[str]:
        peers = sorted(self.peers, key=self.seconds.__getitem__)
        targets = [
            f"{name} {figure(self.speed_up(name))} of {figure(least)}"
            for name, least in self.targets.items()
        ]
        if self.limit:
            targets.append(f"under {duration(self.limit)}")
        return [
            self.feature,
            self.case,
            f"{self.n:.0e}".replace("e+0", "e").replace("e+", "e"),
            duration(self.seconds["ours"]),
            self.rate("ours"),
            f"{peers[0]} {self.rate(peers[0])}" if peers else "",
            ", ".join(
                (f"{peer} " if rank else "") + figure(self.speed_up(peer))
                for rank, peer in enumerate(peers)
            ),
            figure(1 / self.speed_up("read")) if "read" in self.seconds else "",
            "; ".join(targets),
            "yes" if self.met() else "**no**",
        ]


def figure(x: float) -> str:
    return f"{x:,.0f}" if x >= 100 else f"{x:.3g}"


def duration(seconds: float) -> str:
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{figure(seconds * scale)} {unit}"


def render(rows: list[Row]) -> str:
    sections = dict.fromkeys(row.section for row in rows)
    tables = (f"## {s}\n\n{table([row for row in rows if row.section == s])}" for s in sections)
    return "\n\n".join([*tables, f"{sum(row.met() for row in rows)} of {len(rows)} rows are met."])


def table(rows: list[Row]) -> str:
    lines = [COLUMNS, ["---"] * len(COLUMNS), *(row.cells() for row in rows)]
    return "\n".join("| " + " | ".join(line) + " |" for line in lines)
