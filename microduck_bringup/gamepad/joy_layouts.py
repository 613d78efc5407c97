"""Naming the entries of a Joy message, whose order depends on the node and the pad."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from microduck_bringup.gamepad.mapping import AXES, BUTTONS, Layout

# SDL's order, which the joy package's game_controller_node gives to every pad.
GAME_CONTROLLER = Layout(
    (
        *("a", "b", "x", "y", "select", "guide", "start", "left_stick", "right_stick", "lb", "rb"),
        *("dpad_up", "dpad_down", "dpad_left", "dpad_right"),
    ),
    ("left_x", "left_y", "right_x", "right_y", "lt", "rt"),
)
# Its joy_node, with a pad on Linux's xpad driver.
_XBOX = Layout(
    ("a", "b", "x", "y", "lb", "rb", "select", "start", "guide", "left_stick", "right_stick"),
    ("left_x", "left_y", "lt", "right_x", "right_y", "rt", "dpad_x", "dpad_y"),
)
_HATS = {"dpad_x": ("dpad_left", "dpad_right"), "dpad_y": ("dpad_up", "dpad_down")}
_SDL_BUTTON_COUNTS = (15, 21)  # by its release


class Controls(NamedTuple):
    """Sticks go from -1 to 1, with left and up positive. Triggers go from 0 to 1."""

    axes: dict[str, float]
    pressed: frozenset[str]


class JoyReader:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout if layout.axes else None
        self._rests_at_one: set[str] = set()

    def controls(self, axes: Sequence[float], buttons: Sequence[int]) -> Controls | None:
        """None if it is of no layout that we know, or holds NaN."""
        layout = self._layout
        if layout is None and len(axes) == 6 and len(buttons) in _SDL_BUTTON_COUNTS:
            layout = GAME_CONTROLLER
        elif layout is None and (len(axes), len(buttons)) == (8, 11):
            layout = _XBOX
        if layout is None or len(axes) < len(layout.axes) or not all(map(math.isfinite, axes)):
            return None
        named = {
            n: min(max(x, -1.0), 1.0) for n, x in zip(layout.axes, axes, strict=False) if n in AXES
        }
        pressed = {
            n
            for n, is_down in zip(layout.buttons, buttons, strict=False)
            if is_down and n in BUTTONS
        }
        for hat, (positive, negative) in _HATS.items():
            if abs(position := named.pop(hat, 0.0)) > 0.5:
                pressed.add(positive if position > 0 else negative)
        for trigger in named.keys() & {"lt", "rt"}:
            # Pulled, it reads -1. At rest it reads 1 from joy_node, and 0 from the other.
            if (position := named[trigger]) > 0.5:
                self._rests_at_one.add(trigger)
            named[trigger] = (
                (1 - position) / 2 if trigger in self._rests_at_one else max(-position, 0.0)
            )
        return Controls(named, frozenset(pressed))
