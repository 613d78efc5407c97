"""Noticing a computer that is too slow even to stop the gait."""

from microduck_core.safety.reasons import Reason
from microduck_policy.control.skill_runner import SkillRunner
from microduck_policy.safety.detectors.detector import Detector, Tick
from microduck_policy.safety.detectors.posture import is_our_stance
from microduck_policy.safety.detectors.slow_loop import SlowLoop, why_slow


class Crawling(SlowLoop):
    words = "the loop runs at {rate_hz} Hz, too slowly to sit down, so the duck crouches: {why}"


def can_crouch(runner: SkillRunner) -> bool:
    """Not a duck that is sitting down anyway, nor another body."""
    return not runner.is_seated and is_our_stance(runner.home_rad)


class CrawlDetector(Detector):
    """A gait needs a few steps to come to rest. Below 25 Hz it would fall in them."""

    def check(self, tick: Tick) -> Reason | None:
        if (rate_hz := tick.pace.crawl_hz) is None:
            return None
        slowest_hz = self._limits.slowest_hz
        is_allowed = slowest_hz is not None and rate_hz >= slowest_hz
        if is_allowed or not can_crouch(tick.runner):
            return None
        return Crawling(rate_hz, why_slow(tick.plant))
