"""What each figure must be, as a ratio to a peer's in the same run."""

from dataclasses import dataclass
from fractions import Fraction

from tests.benchmarks.products import OPEN_WEBUI, OURS


@dataclass(frozen=True)
class Target:
    # Over 1 where more is better.
    ratio: str | None = None
    # Without one, the better peer.
    peer: str | None = None
    # In place of a ratio.
    limit: int | None = None

    def verdict(self, figures):
        """The ratio, the target, and whether it is met."""
        ours = figures[OURS]
        if self.limit is not None:
            return "", str(self.limit), "met" if ours <= self.limit else "**missed**"
        peers = [each for name, each in figures.items() if name != OURS and self.peer in (None, name)]
        more_is_better = Fraction(self.ratio or 0) > 1
        if not (theirs := (max if more_is_better else min)(peers, default=0)):
            return "", self.ratio or "", ""
        ratio = ours / theirs
        if not self.ratio:
            return f"{ratio:.2g}", "", ""
        is_met = ratio >= Fraction(self.ratio) if more_is_better else ratio <= Fraction(self.ratio)
        return f"{ratio:.3g}", self.ratio, "met" if is_met else "**missed**"


TARGETS = {
    "Saved chat: short turns a second": Target("10"),
    "Saved chat: first token, ms": Target("1/4"),
    "Saved chat, 200 streams: CPU a chunk, µs": Target("1/4"),
    "Saved chat, 200 streams: first token, ms": Target("1/100"),
    "Saved chat: turns that failed": Target(limit=0),
    "REST: turns that failed": Target(limit=0),
    "`/v1`: short turns a second": Target("3"),
    "`/v1`: first token, ms": Target("1/3"),
    "`/v1`, 200 streams: CPU a chunk, µs": Target("1/2"),
    "`/v1`, 200 streams: first token, ms": Target("1/50"),
    "`/v1`: turns that failed": Target(limit=0),
    "Memory after 200 streams, MB": Target("1/6", OPEN_WEBUI),
    "First start, until healthy, s": Target("1/5", OPEN_WEBUI),
    "Default install, MB": Target("1/20", OPEN_WEBUI),
    "Cold load, ms": Target("1/4"),
    "Cold load, kB": Target("1/10"),
    "Warm load, ms": Target("1/5"),
    "Open 10,000 messages, ms": Target("1/10"),
    "Open 10,000 messages, kB": Target("1/50"),
    "Enter to first token, 1,000 messages, ms": Target("1/3"),
    "Streaming: main thread busy, %": Target("1/4"),
    "Streaming: longest task over 50 ms, ms": Target(limit=0),
    "Import 95,000 messages, s": Target("1/10"),
    "Search them for a rare word, ms": Target("1/20"),
}
