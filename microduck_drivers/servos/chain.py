"""A robot's servo bus, with everything that its profile implies."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from microduck_core.config.profile import Profile
from microduck_core.plant.interface import PlantError
from microduck_drivers.bus.link import BusLink, LinkError
from microduck_drivers.bus.packets import Answer
from microduck_drivers.bus.register import Register
from microduck_drivers.bus.transactions import ServoBus
from microduck_drivers.servos.registers import Registers
from microduck_drivers.servos.tables import TABLES, family_of
from microduck_drivers.servos.units import Units

_TRIES = 2


class Servos:
    def __init__(self, profile: Profile, link: BusLink) -> None:
        self.family = family_of(profile)
        self.profile, self.link = profile, link
        self.table, self.units = TABLES[profile.servo.model], Units(profile)
        self.ids = self.units.ids
        self.bus = ServoBus(link, self.family.packets, self.ids)
        self.registers = Registers(link, self.family, self.bus.backlog)
        self.imu_id = profile.imu.id if profile.has_bus_imu else None
        # The boards expect to answer first.
        self.tick_ids = self.ids if self.imu_id is None else [self.imu_id, *self.ids]
        self._timeout_s = profile.bus.read_timeout_s

    def named(self, ids: Collection[int]) -> str:
        names = dict(zip(self.ids, self.profile.joint_names, strict=True))
        return ", ".join(f"{names.get(each, 'the IMU board')} (id {each})" for each in ids)

    def choose_read(self, ids: Sequence[int], timeout_s: float) -> bool:
        """Use the family's fast read if the profile allows. False if a device spoils it."""
        if not (self.profile.bus.fast_read and self.family.packets.faster()):
            return True
        self.bus.try_fast_reads(self.table.state, ids, timeout_s)
        return self.bus.reads_fast

    def read_state(self) -> dict[int, bytes]:
        answers = self.bus.read(self.table.state, self.tick_ids, self._timeout_s)
        return self._data(answers, self.family.bad_state_bits)

    def read(
        self, block: Register, timeout_s: float, ids: list[int] | None = None
    ) -> dict[int, bytes]:
        return self._data(self.bus.read(block, self.ids if ids is None else ids, timeout_s))

    def write_checked(
        self, block: Register, rows: Mapping[int, bytes], tries: int = _TRIES
    ) -> list[int]:
        """Write, read back, and return the ids that did not confirm."""
        for _ in range(tries):
            self.bus.write(block.address, rows)
            found = self._data(self.bus.read_whoever_answers(block, list(rows), self._timeout_s))
            if not (rows := {each: row for each, row in rows.items() if found.get(each) != row}):
                break
        return list(rows)

    def same_rows(self, data: bytes, ids: Iterable[int] | None = None) -> dict[int, bytes]:
        return dict.fromkeys(self.ids if ids is None else ids, data)

    def cut_torque(self) -> None:
        """One broadcast reaches every servo, whichever of them has failed."""
        try:
            unconfirmed = self.write_checked(self.table.torque, self.same_rows(b"\0"))
        except LinkError as error:
            raise PlantError(f"torque may still be on, so cut the power: {error}") from error
        if unconfirmed:
            raise self.not_confirmed_off(unconfirmed)

    @property
    def torque_off_packet(self) -> bytes:
        return self.family.packets.sync_write(self.table.torque.address, self.same_rows(b"\0"))

    def not_confirmed_off(self, ids: list[int]) -> PlantError:
        who = "no servo answers" if ids == self.ids else self.named(ids)
        return PlantError(f"torque-off was sent but not confirmed ({who}); cut the power")

    def _data(self, answers: Mapping[int, Answer], alarms: int = 0) -> dict[int, bytes]:
        bad = alarms | self.family.refusal_bits
        return {each: data for each, (status, data) in answers.items() if not status & bad}
