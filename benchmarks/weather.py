"""When a frame that is sent over a bad Wi-Fi link arrives, if it does."""

import math
import random
from typing import NamedTuple

_BURST_S = 0.04  # the mean length of a burst of loss


class Weather(NamedTuple):
    delay_s: float  # each way
    jitter_s: float = 0.0
    loss: float = 0.0  # the share of the time in which one way loses every frame
    gap_s: float = 0.0  # nothing passes, either way, for so long
    gap_every_s: float = 3.0


class Way:
    """One direction. Frames keep their order. Gaps hold them back and lose them, in turn."""

    def __init__(self, weather: Weather, rng: random.Random, start_s: float) -> None:
        self._weather, self._rng = weather, rng
        self._burst_s = (start_s, start_s) if weather.loss else (math.inf, math.inf)
        self._last_s = start_s

    def arrival_s(self, sent_s: float) -> float | None:
        weather, rng = self._weather, self._rng
        while self._burst_s[1] <= sent_s:
            bursts_hz = weather.loss / (1 - weather.loss) / _BURST_S
            start_s = self._burst_s[1] + rng.expovariate(bursts_hz)
            self._burst_s = start_s, start_s + rng.expovariate(1 / _BURST_S)
        gaps, into_s = divmod(sent_s, weather.gap_every_s)
        gap_left_s = max(weather.gap_s - into_s, 0)
        if sent_s >= self._burst_s[0] or (gap_left_s and gaps % 2):
            return None
        way_s = gap_left_s + weather.delay_s + rng.uniform(-weather.jitter_s, weather.jitter_s)
        self._last_s = max(sent_s + way_s, self._last_s)
        return self._last_s
