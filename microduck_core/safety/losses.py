"""Counting reads that fail, both in a row and on and off."""

from collections import deque

from microduck_core.robot.joints import RATE_HZ

WINDOW = RATE_HZ // 2
_BURSTS_IN_A_WINDOW = 3


class LossCount:
    def __init__(self, allowed_in_a_row: int) -> None:
        self.in_a_row = 0
        self._allowed = allowed_in_a_row
        self._recent: deque[bool] = deque(maxlen=WINDOW)

    def note(self, is_lost: bool) -> None:
        self.in_a_row = self.in_a_row + 1 if is_lost else 0
        self._recent.append(is_lost)

    def forget_window(self) -> None:
        self._recent.clear()

    @property
    def in_window(self) -> int:
        return self._recent.count(True)

    @property
    def is_outage(self) -> bool:
        return self.in_a_row > self._allowed

    @property
    def is_frequent(self) -> bool:
        return self.in_window > _BURSTS_IN_A_WINDOW * self._allowed
