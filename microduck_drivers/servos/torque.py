"""The servos' torque: what they were told, and which of them have not confirmed it."""

from collections.abc import Collection, Iterable

from microduck_core.plant.interface import Condition, PlantError
from microduck_drivers.bus.link import LinkError
from microduck_drivers.servos.chain import Servos
from microduck_drivers.servos.registers import PATIENT_TRIES

_OFF, _ON = b"\0", b"\1"
_LEFT_ON = "torque is on from an earlier program; hold the duck and call relax"


class TorqueState:
    """It keeps `condition.torque_doubt`."""

    def __init__(self, servos: Servos, condition: Condition) -> None:
        self.told: bool | None = None  # None until anything has been written
        self.due: set[int] = set()  # to be read in the next tick
        self._servos, self._condition = servos, condition
        self._doubts: dict[int, str] = {}
        self._off_has_failed = False
        self.doubt(servos.ids, "not read yet")

    def doubt(self, ids: Collection[int], why: str) -> None:
        self.due.update(ids)
        self._note(dict.fromkeys(ids, why))

    def suspect(self, ids: Iterable[int]) -> None:
        """Read these servos' torque soon, unless it is already known to be wrong."""
        self.due.update(each for each in ids if each not in self._doubts)

    def switch_on(self) -> None:
        servos = self._servos
        rows = servos.same_rows(_ON)
        if unconfirmed := servos.write_checked(servos.table.torque, rows, PATIENT_TRIES):
            raise PlantError(f"{servos.named(unconfirmed)} did not switch its torque on")
        self.told, self._off_has_failed = True, False
        self._note({}, confirmed=servos.ids)

    def switch_off(self, unheard: Collection[int], timeout_s: float) -> None:
        """Each repeat is one broadcast, and a read of the unconfirmed servos that are not
        `unheard`.
        """
        servos, torque = self._servos, self._servos.table.torque
        is_repeat, self._off_has_failed, self.told = self._off_has_failed, True, False
        try:
            if is_repeat:
                servos.bus.write(torque.address, servos.same_rows(_OFF))
                asked = [each for each in servos.ids if each in self._doubts]
                self._read([each for each in asked if each not in unheard], timeout_s)
            else:
                self.doubt(servos.ids, "torque-off is not confirmed")
                failed = servos.write_checked(torque, servos.same_rows(_OFF))
                self._note({}, confirmed=[each for each in servos.ids if each not in failed])
        except LinkError as error:
            self.doubt(servos.ids, str(error))
            raise PlantError(f"torque may still be on, so cut the power: {error}") from error
        if self._doubts:
            raise servos.not_confirmed_off([each for each in servos.ids if each in self._doubts])
        self._off_has_failed = False

    def check(self, ids: list[int], timeout_s: float) -> list[int]:
        """Returns the servos whose torque is not as commanded.

        One that should be off is told again.
        """
        servos, wrong = self._servos, self._read(ids, timeout_s)
        if self.told is False:
            servos.bus.write(servos.table.torque.address, servos.same_rows(_OFF, wrong))
            self.due.update(wrong)
        return wrong

    def _read(self, ids: list[int], timeout_s: float) -> list[int]:
        found = self._servos.read(self._servos.table.torque, timeout_s, ids) if ids else {}
        wrong = [each for each, data in found.items() if data != (_ON if self.told else _OFF)]
        why = "torque has gone off" if self.told else "torque is on"
        self._note(dict.fromkeys(wrong, why), confirmed=found)
        return wrong

    def _note(self, doubts: dict[int, str], confirmed: Collection[int] = ()) -> None:
        self.due.difference_update(confirmed)
        kept = {each: why for each, why in self._doubts.items() if each not in confirmed}
        self._doubts = kept | doubts
        reasons = list(self._doubts.values())
        left_on = self.told is None and "torque is on" in reasons
        self._condition.warning = _LEFT_ON if left_on else ""
        self._condition.torque_doubt = self._in_words(reasons[0]) if reasons else ""

    def _in_words(self, why: str) -> str:
        ids = [each for each in self._servos.ids if self._doubts.get(each) == why]
        who = "every servo" if ids == self._servos.ids else self._servos.named(ids)
        return f"{who}: {why}"
