"""What the plant puts in its black box."""

import math
from collections.abc import Callable

from microduck_core.blackbox.recorder import Recorder
from microduck_core.loop.plant_loop import PlantLoop
from microduck_core.plant.types import Sample
from microduck_core.robot.joints import JOINTS, TICK_S
from microduck_core.safety.reasons import Relayed, Remembered

WAITING, ON_THE_BUS = "waiting", "reading or writing the servos"
PUBLISHING, SLOW_READ = "publishing", "checking the servos"
IN_THE_POLICY = "waiting for the policy"  # that shares its process
SOFTENED, RELAYED = "a command softened the duck", "fault from the policy"
_FIELDS = [
    *((name, "<f4", len(JOINTS)) for name in ("goals_rad", "stiffness", "temperatures_c")),
    ("battery_v", "<f4", 0),
    ("delay_s", "<f4", 0),
    ("lost_reads", "<i8", 0),
    ("rejected_commands", "<i8", 0),
]


class PlantRecorder(Recorder):
    def __init__(
        self, loop: PlantLoop, duck: str, backend: str, log: Callable[[str], None]
    ) -> None:
        facts = {"role": "plant", "duck": duck, "backend": backend, "robot": loop.status.robot}
        stages = WAITING, ON_THE_BUS, PUBLISHING, SLOW_READ, IN_THE_POLICY
        super().__init__(facts, stages, _FIELDS, log)
        self._loop, self._torque_on, self._fault = loop, False, ""
        self._was_soft, self._gaps = False, 0
        self.note_backend(backend)

    def note_sample(self, sample: Sample) -> None:
        loop, guard = self._loop, self._loop.guard
        self.tick(
            sample,
            guard.goals_rad,
            guard.stiffness,
            loop.plant.condition.temperatures_c,
            sample.battery_v or math.nan,
            loop.scheduler.delay.newest_s,
            loop.lost_reads,
            guard.rejected_commands,
        )

    def note_changes(self) -> None:
        guard, bridge = self._loop.guard, self._loop.scheduler.bridge
        if (gaps := bridge.gaps).total != self._gaps and not bridge.is_in_a_gap:
            self.event(
                f"bridged a gap of {gaps.newest_ticks * TICK_S * 1000:.0f} ms in the commands"
            )
            self._gaps = gaps.total
        if guard.fault and guard.fault != self._fault and not isinstance(guard.cause, Remembered):
            # Worded differently from the supervisor's event, or that one would be dropped as a
            # repeat.
            kind = RELAYED if isinstance(guard.cause, Relayed) else "fault"
            self.event(f"{kind}: {guard.fault}", trip=True)
        # A fall that the supervisor sees shows here only as this.
        is_soft = guard.takes_commands and guard.holds_softly
        if is_soft and not self._was_soft:
            self.event(SOFTENED, trip=True)
        self._was_soft = is_soft
        if guard.torque_on != self._torque_on:
            self.event(f"torque {'on' if guard.torque_on else 'off'}")
        self._torque_on, self._fault = guard.torque_on, guard.fault
