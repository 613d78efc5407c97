"""Work on one device at a time, and scanning, through the vendors' SDKs."""

from microduck_core.errors import MicroduckError
from microduck_drivers.control_table import Register
from microduck_drivers.family import ServoFamily
from microduck_drivers.link import BusLink
from microduck_drivers.sdk_port import SdkPort
from microduck_drivers.tables import FAMILIES

_TRIES = 3
_SDK_SUCCESS = 0


class NoAnswer(MicroduckError):
    def __init__(self, device_id: int, garbled: bool) -> None:
        super().__init__(
            f"id {device_id} {'answers with garbage' if garbled else 'does not answer'}. "
            "Check its cable, and run `microduck doctor`."
        )
        self.garbled = garbled


class Registers:
    def __init__(
        self, link: BusLink, is_feetech: bool = False, *, family: ServoFamily | None = None
    ) -> None:
        """Give `family`. `is_feetech` is the older way to choose between the first two."""
        self._link = link
        self._family = family or FAMILIES["feetech" if is_feetech else "dynamixel"]
        self._sdk = self._family.sdk()

    def read_bytes(self, device_id: int, register: Register, tries: int = _TRIES) -> bytes:
        """Raises `NoAnswer`. It never returns the zero that the SDKs give for a failure."""
        garbled = False
        for _ in range(tries):
            port = SdkPort(self._link)
            data, result, status = self._sdk.readTxRx(port, device_id, *register[:2])
            refused = status & self._family.refusal_bits
            if result == _SDK_SUCCESS and len(data) == register.size and not refused:
                return bytes(data)
            garbled |= port.heard_something
        raise NoAnswer(device_id, garbled)

    def read(self, device_id: int, register: Register, tries: int = _TRIES) -> int:
        return register.decode(self.read_bytes(device_id, register, tries))

    def write(self, device_id: int, register: Register, value: int) -> None:
        """Read the value back to know that it arrived: after a new id or baud, no answer does."""
        data = list(register.encode(value))
        self._sdk.writeTxRx(SdkPort(self._link), device_id, register.address, len(data), data)

    def scan(self) -> dict[int, int]:
        """The model number of each id that answers at the link's baud rate."""
        return dict(sorted(self._family.scan(self._link).items()))
