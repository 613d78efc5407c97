"""A robot profile: what this body is, and the limits that it runs under."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta

from microduck_core.documents import read_document, without_format_version
from microduck_core.errors import InputError
from microduck_core.fit_layer import fit_layer
from microduck_core.joints import JOINTS
from microduck_core.layers import Layer, NonNegative, Positive, Section, Setting, leaves, merge
from microduck_core.wiring import Bus, Imu, Joint, Joints

FORMAT_VERSION = 1
BUILT_IN_ROBOTS = ("official", "hd1910")
PROVENANCES = ("measured", "derived", "estimated", "assumed")

_DATA = Path(__file__).parent / "data"
_Gain = Annotated[int, Meta(ge=1, le=16383)]
_Tilt = Annotated[float, Meta(gt=0, lt=180)]
_Lag = Annotated[float, Meta(ge=0, le=1)]


class Servo(Section, frozen=True):
    model: Literal["xl330", "hd1910", "sts3215"]
    walking_gain: _Gain
    holding_gain: _Gain
    soft_gain: _Gain
    derivative_gain: Annotated[int, Meta(ge=0, le=16383)]
    counts_per_turn: Annotated[int, Meta(ge=2)]
    velocity_step_rad_s: Positive
    torque_nm_per_a: Positive
    delay_s: Annotated[float, Meta(ge=0, le=0.1)]

    def __post_init__(self) -> None:
        if not self.soft_gain < self.walking_gain <= self.holding_gain:
            raise ValueError(
                "set the gains so that soft_gain < walking_gain <= holding_gain (they are "
                f"{self.soft_gain}, {self.walking_gain} and {self.holding_gain})"
            )
        if self.is_feetech and max(self.holding_gain, self.derivative_gain) > 254:
            raise ValueError(
                f"an {self.model} takes gains up to 254; XL330 gains do not carry over"
            )

    @property
    def is_feetech(self) -> bool:
        return self.model != "xl330"

    @property
    def holding_stiffness(self) -> float:
        return self.holding_gain / self.walking_gain

    @property
    def soft_stiffness(self) -> float:
        return self.soft_gain / self.walking_gain


class Limits(Section, frozen=True):
    fall_tilt_deg: _Tilt
    fall_confirm_s: NonNegative
    topple_tilt_deg: _Tilt
    topple_lookahead_s: NonNegative
    topple_confirm_s: NonNegative
    guard_fall_s: NonNegative
    move_tilt_s: NonNegative
    saturation_s: Annotated[float, Meta(ge=0.02, le=60)]
    action_rad: Positive
    stall_current_a: Positive
    stall_motion_deg: Positive
    enable_tilt_deg: _Tilt
    seated_knee_deg: Positive
    ramp_s: NonNegative
    come_to_stand_s: NonNegative
    velocity_command_age_s: Positive
    imu_age_s: NonNegative
    lost_reads: Annotated[int, Meta(ge=0, le=100_000)]
    sample_silence_s: Positive
    command_silence_s: Positive
    max_delay_s: Annotated[float, Meta(gt=0, le=10)]
    rest_gyro_rad_s: Positive
    rest_confirm_s: NonNegative
    rest_timeout_s: Positive
    servo_warn_c: Positive
    servo_stop_c: Positive
    heat_confirm_s: NonNegative
    battery_warn_v: NonNegative
    battery_stop_v: NonNegative
    battery_confirm_s: NonNegative
    bench_supply_below_v: NonNegative

    def __post_init__(self) -> None:
        if self.servo_warn_c > self.servo_stop_c or self.battery_warn_v < self.battery_stop_v:
            raise ValueError(
                "a warning must come before its stop: keep servo_warn_c <= servo_stop_c and "
                "battery_warn_v >= battery_stop_v"
            )


class Noise(Section, frozen=True):
    """Half-widths of uniform sensor noise."""

    gyro_rad_s: NonNegative
    tilt_rad: NonNegative
    position_rad: NonNegative
    velocity_rad_s: NonNegative


class Battery(Section, frozen=True):
    capacity_ah: Annotated[float, Meta(ge=1e-4)]
    resistance_ohm: Annotated[float, Meta(ge=0, le=1)]


class Heat(Section, frozen=True):
    """Each servo is one lump that warms, and cools into the air."""

    ambient_c: Annotated[float, Meta(ge=0, le=100)]
    capacity_j_per_k: Annotated[float, Meta(ge=0.1)]
    resistance_k_per_w: Annotated[float, Meta(ge=0.1)]


class Simulation(Section, frozen=True):
    actuator: str
    supply_v: Annotated[float, Meta(gt=0, le=30)]
    backlash_deg: Annotated[float, Meta(ge=0, le=10)]
    mass_scale: Annotated[float, Meta(ge=0.25, le=4)]
    delay_s: _Lag
    jitter_s: _Lag
    velocity_lag_s: _Lag
    noise: Noise
    battery: Battery
    heat: Heat


class _ProfileFile(Section, frozen=True):
    body: str
    calibrated: bool
    servo: Servo
    bus: Bus
    joints: Joints  # type: ignore[valid-type]
    imu: Imu
    limits: Limits
    simulation: Simulation


@dataclass(frozen=True)
class Profile:
    name: str
    body: str
    calibrated: bool
    servo: Servo
    bus: Bus
    joints: tuple[Joint, ...]  # in the order of `joint_names`
    imu: Imu
    limits: Limits
    simulation: Simulation
    settings: dict[str, Setting]
    joint_names: tuple[str, ...] = JOINTS

    def on_bench(self, joint: str) -> "Profile":
        """One of its servos alone on a bus, with no IMU. Every array then has one value."""
        if joint not in JOINTS:
            raise InputError(f"there is no joint '{joint}'. Use {', '.join(JOINTS)}.")
        return replace(self, joints=(self.joints[JOINTS.index(joint)],), joint_names=(joint,))

    @property
    def is_bench(self) -> bool:
        return self.joint_names != JOINTS

    @property
    def has_bus_imu(self) -> bool:
        return self.imu.source == "bus" and not self.is_bench

    @property
    def build(self) -> str:
        """What a policy has to have been trained for."""
        return f"{self.body} with {self.servo.model} at gain {self.servo.walking_gain}"


def load_profile(robot: str | Path, overrides: Layer | None = None) -> Profile:
    """Load a built-in robot by name or a profile file, with `overrides` laid on top."""
    layers = [_read_layer(_DATA / "defaults.yaml", "built-in defaults"), *_layers_of(robot, ())]
    if overrides is not None:
        layers.append(overrides)
    provenances: dict[str, str] = {}
    for layer in layers:
        provenances |= _take_provenances(layer)
    values, settings = merge(_ProfileFile, layers)
    _check_ids(settings, [layer.origin for layer in layers])
    return Profile(
        name=Path(robot).stem,
        body=values.body,
        calibrated=values.calibrated,
        servo=values.servo,
        bus=values.bus,
        joints=tuple(getattr(values.joints, name) for name in JOINTS),
        imu=values.imu,
        limits=values.limits,
        simulation=values.simulation,
        settings={
            key: replace(setting, provenance=provenances[key]) for key, setting in settings.items()
        },
    )


def _check_ids(settings: dict[str, Setting], origins: list[str]) -> None:
    keys = [f"joints.{name}.id" for name in JOINTS]
    keys += ["imu.id"] * (settings["imu.source"].value == "bus")
    owners: dict[int, str] = {}
    # In the order of the layers, so that the file which made the clash is blamed.
    for key in sorted(keys, key=lambda key: origins.index(settings[key].origin)):
        setting = settings[key]
        if (owner := owners.setdefault(setting.value, key)) != key:
            raise InputError(
                f"{setting.origin}: '{key}' is {setting.value}, and so is '{owner}'. "
                "Give each device its own id."
            )


def _read_layer(path: Path, origin: str) -> Layer:
    return Layer(origin, without_format_version(read_document(path), origin, FORMAT_VERSION))


def _layers_of(robot: str | Path, extended_by: tuple[Path, ...]) -> list[Layer]:
    if robot in BUILT_IN_ROBOTS:
        return [_read_layer(_DATA / "robots" / f"{robot}.yaml", f"built-in robot {robot}")]
    folder = extended_by[-1].parent if extended_by else Path.cwd()
    path = (folder / Path(robot).expanduser()).resolve()
    if not path.is_file():
        asker = f"{extended_by[-1]} extends '{robot}', but there is " if extended_by else ""
        raise InputError(
            f"{asker}no robot '{robot}'. "
            f"Name {' or '.join(BUILT_IN_ROBOTS)}, or the path of a profile file."
        )
    if path in extended_by:
        raise InputError(f"{path} extends itself. Extend a built-in robot or another file.")
    layer = _read_layer(path, str(path))
    simulation, fitted = layer.values.get("simulation"), []
    if isinstance(simulation, dict) and str(simulation.get("actuator")).lower().endswith(".json"):
        simulation["actuator"] = str(path.parent / Path(str(simulation["actuator"])).expanduser())
        fitted = [fit_layer(Path(simulation["actuator"]))]
    parent = layer.values.pop("extends", None)
    below = [] if parent is None else _layers_of(str(parent), (*extended_by, path))
    return [*below, *fitted, layer]


def _take_provenances(layer: Layer) -> dict[str, str]:
    """A value's provenance comes from the layer that sets it, so an edit never inherits one."""
    stated = layer.values.pop("provenance", None) or {}
    keys = [key for key, _ in leaves(_ProfileFile, layer)]
    if not isinstance(stated, dict):
        raise InputError(f"{layer.origin}: write provenance as lines of 'section.key: measured'.")
    for key, provenance in stated.items():
        if key not in keys:
            raise InputError(
                f"{layer.origin}: provenance names '{key}', which this file does not set. "
                "Set it or remove the line."
            )
        if provenance not in PROVENANCES:
            raise InputError(
                f"{layer.origin}: the provenance of '{key}' is {provenance!r}. "
                f"Use {', '.join(PROVENANCES)}."
            )
    return {key: stated.get(key, "assumed") for key in keys}
