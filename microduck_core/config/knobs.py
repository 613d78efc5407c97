"""Settings that may change while the duck walks, each with its range."""

from typing import NamedTuple, TypeAlias

from microduck_core.errors import InputError, shortened

TUNED = "tuned"  # the origin of a value that was set on a running duck
KnobValue: TypeAlias = bool | int | float | str | list[float]
_SWITCH = {"on": True, "off": False}


class Knob(NamedTuple):
    """The value's type is the knob's. Text is 'on' or 'off'."""

    value: KnobValue
    description: str
    low: float = 0.0
    high: float = 0.0

    @property
    def takes(self) -> str:
        if isinstance(self.value, bool | str):
            return "true or false" if isinstance(self.value, bool) else "on or off"
        kind = "a whole number" if isinstance(self.value, int) else "a number"
        if isinstance(self.value, list):
            kind = f"a list of {len(self.value)} numbers"
        return f"{kind} from {self.low:g} to {self.high:g}"

    def checked(self, key: str, given: object) -> KnobValue:
        """In the knob's own type, or else refused."""
        if isinstance(self.value, bool | str):
            if isinstance(is_on := _SWITCH.get(str(given), given), bool):
                return is_on if isinstance(self.value, bool) else ("on" if is_on else "off")
        elif isinstance(self.value, list):
            is_whole = isinstance(given, list) and len(given) == len(self.value)
            if isinstance(given, list) and is_whole and all(map(self._is_in_range, given)):
                return [float(number) for number in given]
        elif isinstance(given, int | float) and self._is_in_range(given):
            if isinstance(self.value, float):
                return float(given)
            if given == int(given):
                return int(given)
        raise InputError(f"{key} cannot be {shortened(given)}. Give {self.takes}.")

    def _is_in_range(self, number: object) -> bool:
        is_number = isinstance(number, int | float) and not isinstance(number, bool)
        return is_number and self.low <= number <= self.high  # type: ignore[operator]
