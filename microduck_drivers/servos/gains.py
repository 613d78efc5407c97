"""The servos' gains, and the cap on their torque that goes with them."""

import numpy as np

from microduck_core.plant.interface import PlantError
from microduck_core.robot.joints import Array
from microduck_drivers.bus.register import Register
from microduck_drivers.servos.chain import Servos
from microduck_drivers.servos.registers import PATIENT_TRIES
from microduck_drivers.servos.units import FULL_PACK_V

_REWRITES = 3


class GainState:
    """What is written stays `unconfirmed`, and is written again, until it has been read back."""

    def __init__(self, servos: Servos) -> None:
        self.supply_v = FULL_PACK_V  # until it has been read: this gives the lowest cap
        self.rows: dict[Register, dict[int, bytes]] = {}
        self.unconfirmed: dict[Register, list[int]] = {}
        self._servos = servos
        self._rewrites = 0

    def choose(self, gains: Array) -> None:
        servos, table = self._servos, self._servos.table
        wanted = {table.gains: servos.units.gain_rows(gains)}
        if table.max_duty is not None:
            duties = servos.profile.servo.max_duties(gains, self.supply_v)
            if servos.profile.is_bench:  # a cap would bend the very law that is being measured
                duties = np.ones(len(gains))
            steps = np.rint(duties * table.full_duty).astype(int).tolist()
            wanted[table.max_duty] = dict(
                zip(servos.ids, map(table.max_duty.encode, steps), strict=True)
            )
        for block, rows in wanted.items():
            if rows != self.rows.get(block):
                self.rows[block], self.unconfirmed[block] = rows, list(rows)

    def send(self) -> None:
        for block, ids in self.unconfirmed.items():
            self._servos.bus.write(block.address, {each: self.rows[block][each] for each in ids})

    def send_and_confirm(self) -> None:
        for block, rows in self.rows.items():
            if unconfirmed := self._servos.write_checked(block, rows, PATIENT_TRIES):
                raise PlantError(f"{self._servos.named(unconfirmed)} did not take its gains")
        self.unconfirmed, self._rewrites = {}, 0

    def confirm(self, timeout_s: float) -> list[int]:
        """Read back one servo's gains. Returns the servos that have ignored too many writes."""
        block, ids = next(iter(self.unconfirmed.items()))
        found, rows = self._servos.read(block, timeout_s, ids), self.rows[block]
        wrong = [each for each, data in found.items() if data != rows[each]]
        if left := [each for each in ids if each in wrong or each not in found]:
            self.unconfirmed[block] = left
            self.send()
        else:
            del self.unconfirmed[block]
        if wrong or not left:
            self._rewrites = self._rewrites + 1 if wrong else 0
        return wrong if self._rewrites > _REWRITES else []

    def changed(self, ids: list[int], timeout_s: float) -> dict[int, int]:
        """The P gain of those that no longer hold what they confirmed. They are told again."""
        servos, block = self._servos, self._servos.table.gains
        ids = [each for each in ids if each not in self.unconfirmed.get(block, ())]
        found = servos.read(block, timeout_s, ids) if ids else {}
        wrong = {each: data for each, data in found.items() if data != self.rows[block][each]}
        if wrong:
            self.unconfirmed.setdefault(block, []).extend(wrong)
            self.send()
        return {each: servos.units.gains_in(data)["P"] for each, data in wrong.items()}
