"""Deciding when each accepted command is written, and what is written in a gap between them."""

from collections import deque

from microduck_core.config.profile import Profile
from microduck_core.loop.command_delay import WITH_THE_READ_S, CommandDelay
from microduck_core.plant.interface import Plant
from microduck_core.plant.types import NS_PER_S, Command
from microduck_core.safety.bridge import Bridge
from microduck_core.safety.guard import Guard

_LEEWAY_NS = round(WITH_THE_READ_S * NS_PER_S)


class Scheduler:
    """It stands above the guard, which checks all that it writes."""

    def __init__(self, guard: Guard, plant: Plant, profile: Profile) -> None:
        self.delay = CommandDelay(plant.servo_delay_s, profile.limits.max_delay_s)
        self.bridge = Bridge(profile.limits.longest_gap_s(is_offboard=False))
        self.leeway_ns = 0  # how far the next write may move, to go out with a read
        self._guard, self._plant, self._joints = guard, plant, profile.joint_names
        self._waiting: deque[tuple[int, Command]] = deque()  # each with when it is due
        guard.on_stop = self._forget

    @property
    def next_write_ns(self) -> int | None:
        if self._bridges_next:
            return self.bridge.due_ns
        return self._waiting[0][0] if self._waiting else None

    def submit(self, command: Command, now_ns: int) -> bool:
        """Queue a command, and say whether the guard accepted it."""
        if not self._guard.accept(command, now_ns):
            return False
        bus_busy_s = self._plant.condition.bus_busy_s
        due_ns = self.delay.due_ns(command.stamp_ns, now_ns, bus_busy_s)
        if self._guard.is_soft(command.stiffness):  # a falling duck cannot wait
            due_ns = now_ns
        self.leeway_ns = _LEEWAY_NS if bus_busy_s and due_ns > now_ns else 0
        if self._waiting and self._waiting[-1][0] > due_ns:
            self._waiting = deque((min(due, due_ns), older) for due, older in self._waiting)
        self._waiting.append((due_ns, command))
        return True

    def write_due(self, now_ns: int) -> None:
        while (due_ns := self.next_write_ns) is not None and due_ns <= now_ns:
            if self._bridges_next:
                self._guard.write(self.bridge.stand_in(), self._guard.stiffness, due_ns)
            else:
                self._write_command(*self._waiting.popleft())

    @property
    def _bridges_next(self) -> bool:
        """Whether the next sample to be answered has no command waiting."""
        if self.bridge.due_ns is None:
            return False
        if not self._waiting:
            return True
        due_ns, command = self._waiting[0]
        return self.bridge.comes_before(command.stamp_ns, due_ns)

    def _write_command(self, due_ns: int, command: Command) -> None:
        guard, goals_rad, stiffness = self._guard, command.positions_rad, command.stiffness
        if command.joints != self._joints:
            named = [self._joints.index(joint) for joint in command.joints]
            goals_rad, stiffness = guard.goals_rad.copy(), guard.stiffness.copy()
            goals_rad[named], stiffness[named] = command.positions_rad, command.stiffness
        if guard.is_soft(stiffness):
            self.bridge.forget()
        else:
            goals_rad = self.bridge.note_command(goals_rad, command, due_ns)
        if (written_ns := guard.write(goals_rad, stiffness, due_ns)) is not None:
            self.delay.note_written(command.stamp_ns, written_ns)

    def _forget(self) -> None:
        self._waiting.clear()
        self.delay.forget()
        self.bridge.forget()
