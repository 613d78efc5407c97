"""The control tables of the servos that we drive. docs/drivers.md gives their sources."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple


class Register(NamedTuple):
    address: int
    size: int = 1
    sign_bit: int | None = None  # Feetech's sign and magnitude; otherwise two's complement

    def decode(self, data: bytes) -> int:
        raw = int.from_bytes(data, "little", signed=self.size == 4)
        if self.sign_bit is not None and raw >> self.sign_bit & 1:
            return -(raw & ~(1 << self.sign_bit))
        return raw

    def encode(self, value: int) -> bytes:
        if self.sign_bit is not None and value < 0:
            value = -value | 1 << self.sign_bit
        return value.to_bytes(self.size, "little", signed=self.size == 4)


class Wanted(NamedTuple):
    """A value that the EEPROM should hold."""

    name: str
    register: Register
    value: int
    essential: bool = True  # torque is refused without it
    mask: int = -1  # the bits that matter


def volts_and_celsius(supply: bytes) -> tuple[float, int]:
    """The voltage comes in 0.1 V, and then one byte of temperature."""
    return int.from_bytes(supply[:-1], "little") / 10, supply[-1]


@dataclass(frozen=True)
class ServoTable:
    model_number: int
    factory_baud: int
    baud_codes: Mapping[int, int]
    model: Register
    id: Register
    baud: Register
    offset: Register
    torque: Register
    gains: Register
    gain_order: str
    factory_gain: int
    position: Register
    state: Register  # what every tick reads
    supply: Register  # see `volts_and_celsius`
    faults: Register
    fault_words: Mapping[int, str]  # of the bits that stop a servo
    eeprom: tuple[Wanted, ...]
    lock: Register | None = None
    watchdog: Register | None = None

    def faults_in_words(self, bits: int) -> str:
        return " and ".join(words for bit, words in self.fault_words.items() if bits & bit)


_XL330 = ServoTable(
    model_number=1200,
    factory_baud=57_600,
    baud_codes={
        9600: 0,
        57_600: 1,
        115_200: 2,
        1_000_000: 3,
        2_000_000: 4,
        3_000_000: 5,
        4_000_000: 6,
    },
    model=Register(0, 2),
    id=Register(7),
    baud=Register(8),
    offset=Register(20, 4),
    torque=Register(64),
    gains=Register(80, 6),
    gain_order="DIP",
    factory_gain=400,
    position=Register(132, 4),
    state=Register(124, 12),
    supply=Register(144, 3),
    faults=Register(70),
    # Not bit 0: a 2S pack is above the servo's voltage limit, so that bit is always set.
    fault_words={
        4: "overheating",
        8: "an encoder fault",
        16: "an electrical shock",
        32: "overload",
    },
    eeprom=(
        Wanted("operating mode", Register(11), 3),
        Wanted("drive mode", Register(10), 0),
        Wanted("shutdown mask", Register(63), 52),
        Wanted("start-up configuration", Register(60), 0),
        Wanted("lowest position", Register(52, 4), 0),
        Wanted("highest position", Register(48, 4), 4095),
        Wanted("return delay", Register(9), 0, essential=False),
        Wanted("PWM slope", Register(62), 255, essential=False),
    ),
    watchdog=Register(98),
)

_FEETECH_EEPROM = (
    Wanted("shutdown mask", Register(19), 4, mask=4),  # at least on overheating
    Wanted("lowest position", Register(9, 2), 0),
    Wanted("highest position", Register(11, 2), 4095),
)

_HD1910 = ServoTable(
    model_number=0x1F0A,
    factory_baud=1_000_000,
    baud_codes={
        1_000_000: 0,
        500_000: 1,
        250_000: 2,
        128_000: 3,
        115_200: 4,
        57_600: 6,
        38_400: 7,
    },
    model=Register(3, 2),
    id=Register(5),
    baud=Register(6),
    offset=Register(31, 2, sign_bit=15),
    torque=Register(40),
    gains=Register(50, 3),
    gain_order="PDI",
    factory_gain=32,
    position=Register(56, 2, sign_bit=15),
    state=Register(56, 15),
    supply=Register(62, 2),
    faults=Register(65),
    # Not the encoder alarm, which passes: the reading that carries it is dropped instead.
    fault_words={4: "overheating", 8: "overcurrent", 32: "overload"},
    eeprom=(Wanted("operating mode", Register(33), 4), *_FEETECH_EEPROM),
    lock=Register(55),
)

_STS3215 = replace(
    _HD1910,
    model_number=777,
    offset=Register(31, 2, sign_bit=11),
    gains=Register(21, 3),  # in the EEPROM area, but a write under the lock is not kept
    eeprom=(
        Wanted("operating mode", Register(33), 0),
        *_FEETECH_EEPROM,
        Wanted("return delay", Register(7), 0, essential=False),
    ),
)

TABLES = {"xl330": _XL330, "hd1910": _HD1910, "sts3215": _STS3215}
