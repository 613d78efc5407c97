"""The supervisor's cutoffs. A new one is a file with its `Detector`, and a row here."""

from typing import NamedTuple

from microduck_core.config.profile import Profile
from microduck_core.plant.types import State
from microduck_core.safety.reasons import Reason
from microduck_policy.safety.detectors.balance import BalanceDetector
from microduck_policy.safety.detectors.battery import BatteryDetector
from microduck_policy.safety.detectors.crawl import CrawlDetector
from microduck_policy.safety.detectors.delay import DelayDetector
from microduck_policy.safety.detectors.detector import Detector, Tick
from microduck_policy.safety.detectors.freeze import Freeze
from microduck_policy.safety.detectors.heat import HeatDetector
from microduck_policy.safety.detectors.lift import LiftDetector
from microduck_policy.safety.detectors.runaway import RunawayDetector
from microduck_policy.safety.detectors.slow_loop import SlowLoopDetector
from microduck_policy.safety.detectors.stall import StallDetector
from microduck_policy.safety.detectors.unheeded import UnheededDetector
from microduck_policy.safety.state_machine import Event


class Cutoff(NamedTuple):
    detector: type[Detector]
    event: Event
    only_while_running: bool = False


# The first row whose event changes the phase decides.
CUTOFFS = (
    Cutoff(BalanceDetector, Event.FALL),
    Cutoff(StallDetector, Event.FAULT),
    Cutoff(Freeze, Event.FAULT, only_while_running=True),
    Cutoff(UnheededDetector, Event.FAULT),
    Cutoff(CrawlDetector, Event.CROUCH, only_while_running=True),
    Cutoff(HeatDetector, Event.STOP),
    Cutoff(BatteryDetector, Event.STOP),
    Cutoff(DelayDetector, Event.STOP, only_while_running=True),
    Cutoff(SlowLoopDetector, Event.STOP, only_while_running=True),
    Cutoff(LiftDetector, Event.LIFT),
)
# These judge the policy's actions before they are sent. Each is a fault.
ACTION_CUTOFFS: tuple[type[Detector], ...] = (RunawayDetector,)


class Cutoffs:
    """Every detector sees every sound sample, whatever the phase."""

    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        self._rows = [(row, row.detector(profile)) for row in CUTOFFS]
        self.restart_policy()

    @property
    def warning(self) -> Reason | None:
        return next((each.warning for _, each in self._rows if each.warning), None)

    def restart_policy(self) -> None:
        self._on_actions = [detector(self._profile) for detector in ACTION_CUTOFFS]

    def alarms(self, tick: Tick, only: Event | None = None) -> list[tuple[Event, Reason]]:
        is_running = tick.state in (State.RUNNING, State.RECOVERING)
        return [
            (row.event, reason)
            for row, detector in self._rows
            if (only is None or row.event is only)
            and (reason := detector.check(tick))
            and (is_running or not row.only_while_running)
        ]

    def flaw_in_actions(self, tick: Tick) -> Reason | None:
        for detector in self._on_actions:
            if reason := detector.check(tick):
                return reason
        return None
