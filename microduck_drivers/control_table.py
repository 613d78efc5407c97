"""The form in which each servo model's control table is written down."""

from collections.abc import Mapping
from dataclasses import dataclass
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
