"""Writing a black box from a control loop, which only ever touches memory."""

import contextlib
import fcntl
import mmap
import os
import threading
import time
from collections.abc import Callable, Sequence
from typing import Any, Self

from microduck_core.blackbox import store
from microduck_core.blackbox.layout import EVENTS, NOW, PLANTS, BlackBox, Table, heading
from microduck_core.plant.types import NS_PER_S, Sample, is_real
from microduck_core.robot.joints import JOINTS, RATE_HZ
from microduck_core.system.documents import Document

_AFTERMATH_S = 2
TICKS = (30 + _AFTERMATH_S + 1) * RATE_HZ
_NO_IMU = float("nan")
_SAMPLE_FIELDS = [
    ("stamp_ns", "<i8", 0),
    *((name, "<f4", len(JOINTS)) for name in ("positions_rad", "velocities_rad_s", "efforts_nm")),
    ("orientation", "<f4", 4),
    ("gyro_rad_s", "<f4", 3),
]


class Recorder:
    """Use it as a context. `log` hears of saved boxes and of trouble, from any thread."""

    def __init__(
        self,
        facts: Document,
        stages: Sequence[str],
        tick_fields: Sequence[tuple[str, str, int]],
        log: Callable[[str], None],
        more_tables: Sequence[Table] = (),
    ) -> None:
        self._name, self._log = f"{facts['role']}-{facts['duck']}", log
        ticks = Table(
            "ticks", TICKS, [*_SAMPLE_FIELDS, ("stage_ms", "<f4", len(stages)), *tick_fields]
        )
        tables = [NOW, PLANTS, EVENTS, ticks, *more_tables]
        head = heading({**facts, "stages": stages, "joints": JOINTS}, tables)
        self._cleanup = contextlib.ExitStack()
        self._report_unclean_end()
        memory = self._map(len(head) + sum(table.size for table in tables))
        memory[: len(head)] = head
        self.box = BlackBox(memory)
        # Its stage, stamp and wall time. To set a number through numpy costs several times more.
        self._now, self._stage_index = self.box.now.view("q").data, 0
        self._stage_indices = {stage: index for index, stage in enumerate(stages)}
        self._stage_ms = [0.0] * len(stages)
        self._stage_ns = self._ticked_ns = time.monotonic_ns()
        self._stamp_ns = 0
        self._tripped, self._closing = threading.Event(), threading.Event()
        self._unsaved = False
        self.needs_the_cpu = False  # the save waits, since a slow board must first sit down
        self._saver = threading.Thread(target=self._save_after_trips, daemon=True)
        self._saver.start()
        self.event("started")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _trace: object) -> None:
        if error is not None:
            self.event(
                f"the {self.box.role} process failed while {self.box.stage}: {error}", trip=True
            )
        self._closing.set()
        self._tripped.set()
        self._saver.join()
        self._cleanup.close()

    def note_backend(self, backend: str) -> None:
        self.box.rings["plants"].slots["real" if is_real(backend) else "simulated"] = True

    def stage(self, name: str) -> None:
        """The loop begins this part of its work."""
        now_ns = time.monotonic_ns()
        self._stage_ms[self._stage_index] += (now_ns - self._stage_ns) / 1e6
        self._stage_ns = now_ns
        self._now[0] = self._stage_index = self._stage_indices[name]

    def tick(self, sample: Sample, *more: Any) -> None:
        """A row's timings cover the time since the row before."""
        imu = sample.imu
        self.box.ticks.append(
            (
                sample.stamp_ns,
                sample.positions_rad,
                sample.velocities_rad_s,
                sample.efforts_nm,
                imu.orientation if imu else _NO_IMU,
                imu.gyro_rad_s if imu else _NO_IMU,
                self._stage_ms,
                *more,
            )
        )
        self._stage_ms = [0.0] * len(self._stage_ms)
        self._stamp_ns, self._ticked_ns = sample.stamp_ns, time.monotonic_ns()
        self._now[1], self._now[2] = sample.stamp_ns, time.time_ns()

    def event(self, text: str, *, trip: bool = False) -> None:
        """A trip has the box saved."""
        stamp_ns = self._stamp_ns and self._stamp_ns + time.monotonic_ns() - self._ticked_ns
        self.box.add_event(stamp_ns, time.time_ns(), text, trip)
        if trip:
            self._unsaved = True
            self._tripped.set()

    def _save_after_trips(self) -> None:
        while self._unsaved or not self._closing.is_set():
            self._tripped.wait()
            # By the plant's clock if that is the faster, as it is in lock-step.
            until_ns, until_s = (
                self._stamp_ns + _AFTERMATH_S * NS_PER_S,
                time.monotonic() + _AFTERMATH_S,
            )
            while self._stamp_ns < until_ns and time.monotonic() < until_s:
                if self._closing.wait(0.1):
                    break
            while self.needs_the_cpu and not self._closing.wait(0.25):
                pass
            if not self._closing.is_set():
                self._tripped.clear()
            if self._unsaved:
                self._unsaved = False
                try:
                    path = store.save(self.box, time.time_ns())
                    self._log(f"saved {path}; `microduck blackbox` explains it")
                except OSError as error:
                    self._log(
                        f"cannot save the black box in {store.box_folder()}: {error.strerror}"
                    )

    def _report_unclean_end(self) -> None:
        note = store.note_path(self._name)
        try:
            recovered = store.recover(
                note.resolve() if note.exists() else store.ring_path(self._name)
            )
            if recovered is not None:
                self._log(
                    f"last time, {recovered[0]}; `microduck blackbox` explains {recovered[1]}"
                )
            elif note.is_symlink() and not note.exists():
                self._log(
                    "the last run ended without warning, and its black box went with the power"
                )
        except OSError as error:
            self._log(
                f"the last run ended without warning; its black box is lost: {error.strerror}"
            )

    def _map(self, size: int) -> mmap.mmap:
        ring, note = store.ring_path(self._name), store.note_path(self._name)
        try:
            ring.unlink(missing_ok=True)
            descriptor = os.open(ring, os.O_RDWR | os.O_CREAT | os.O_EXCL, 0o600)
            self._cleanup.callback(os.close, descriptor)
            self._cleanup.callback(ring.unlink, missing_ok=True)
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            os.posix_fallocate(descriptor, 0, size)  # a write to a hole could end in SIGBUS
            # With every page in place, no tick waits for one.
            memory = mmap.mmap(descriptor, size, mmap.MAP_SHARED | mmap.MAP_POPULATE)
        except OSError as error:
            self._log(f"the black box will not survive a kill: {ring}: {error.strerror}")
            return mmap.mmap(-1, size)
        with contextlib.suppress(OSError):
            note.parent.mkdir(parents=True, exist_ok=True)
            note.unlink(missing_ok=True)
            note.symlink_to(ring)
            self._cleanup.callback(note.unlink, missing_ok=True)
        return memory
