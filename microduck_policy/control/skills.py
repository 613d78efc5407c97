"""The standing network and the moves of a set of policies, as its manifest.json describes them."""

import math
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Literal

import msgspec

from microduck_core.errors import InputError
from microduck_policy.loading.manifest import MANIFEST_NAME, entries_of, gait_files
from microduck_policy.loading.policy import Policy, load_policy
from microduck_policy.loading.store import find_set

SIT, RISE, SIT_TOGGLE = "sit", "rise", "sit_toggle"
# The official runtime's, for a manifest that is too old to say.
_OFFICIAL_SECONDS = {"kick_left": 0.5, "kick_right": 0.5, "roulade": 1.0}
_OFFICIAL_ENCODINGS = {"sitstand": "posture_flag", "ground_pick": "phase"}
_TILT_DEG = {"roulade": 180.0, "ground_pick": 100.0}
_UPRIGHT_MOVE_TILT_DEG = 60.0
_Seconds = Annotated[float, msgspec.Meta(ge=0, le=600)]
_Value = Annotated[float, msgspec.Meta(ge=-10, le=10)]
Twist = tuple[float, float, float]


class _Command(msgspec.Struct):
    encoding: Literal["constant", "phase", "posture_flag"] | None = None
    idle: tuple[_Value, _Value, _Value] = (0.0, 0.0, 0.0)
    period_s: Annotated[float, msgspec.Meta(gt=0, le=600)] = 4.0
    end_phase: Annotated[float, msgspec.Meta(gt=0, le=10)] = 0.7


class _Entry(msgspec.Struct):
    name: str | None = None
    slot: str | None = None
    kind: str | None = None
    mode: str | None = None
    duration_s: _Seconds | None = None
    unwind_s: _Seconds | None = None
    ramp_s: _Seconds | None = None
    chain: bool | None = None
    command: _Command | None = None


@dataclass(frozen=True)
class Move:
    """For sitting, `seconds` is the time to settle, and `unwind_s` that to rise."""

    name: str
    policy: Policy
    seconds: float
    tilt_deg: float  # how far it tilts the trunk on purpose
    unwind_s: float = 0.0
    idle: Twist = (0.0, 0.0, 0.0)
    period_s: float | None = None  # of the clock that it takes in place of a twist
    chains: bool = False

    def twist_at(self, elapsed_s: float) -> Twist:
        if self.period_s is None:
            return (0.0, 0.0, 0.0)
        angle = math.tau * elapsed_s / self.period_s
        return (math.cos(angle), math.sin(angle), 0.0)


@dataclass
class Skills:
    stand: Policy | None = None
    seat: Move | None = None
    moves: dict[str, Move] = field(default_factory=dict)
    left_out: list[str] = field(default_factory=list)  # why, for each

    @property
    def names(self) -> list[str]:
        return [*(SIT, RISE, SIT_TOGGLE) * bool(self.seat), *self.moves]


def load_skills(name_or_path: str) -> Skills:
    """A file that is missing or broken costs only its own skill."""
    if (manifest := find_set(name_or_path)) is None:
        raise InputError(
            f"'{name_or_path}' is no set of policies. Give a {MANIFEST_NAME}, its folder, or the "
            "owner/name of a repository that `microduck policy fetch` has downloaded."
        )
    skills, entries = Skills(), entries_of(manifest)
    stand_file = gait_files(entries).get("stand")
    for file, fields in entries.items():
        try:
            entry = msgspec.convert(fields, _Entry)
            if Path(file).name != file:
                raise InputError("it must lie beside the manifest.")
            if file == stand_file:
                skills.stand = load_policy(manifest.with_name(file))
            elif entry.mode in (None, "walk"):
                _add_move(skills, entry, manifest.with_name(file))
        except (InputError, msgspec.ValidationError) as error:
            skills.left_out.append(f"{file} of {manifest} is left out: {error}")
    return skills


def _add_move(skills: Skills, entry: _Entry, path: Path) -> None:
    stem = re.sub(r"^(alpha|ball)_", "", path.stem)
    name = re.sub(r"[^a-z0-9]+", "_", (entry.name or entry.slot or stem).lower()).strip("_")[:60]
    command = entry.command or _Command()
    encoding = command.encoding or _OFFICIAL_ENCODINGS.get(name, "constant")
    seconds = entry.duration_s or _OFFICIAL_SECONDS.get(name)
    if encoding == "phase":
        seconds = entry.duration_s or command.period_s * command.end_phase
    elif encoding == "posture_flag":
        seconds = entry.ramp_s or 2.0
    if seconds is None:
        if entry.kind in ("episodic", "scripted"):
            raise InputError("it needs a duration_s.")
        return  # a gait
    if not re.fullmatch(r"[a-z]\w*", name) or name in (*skills.moves, SIT_TOGGLE, RISE):
        raise InputError(f"give it a name of its own that starts with a letter, not '{name}'.")
    policy = load_policy(path)
    tilt_deg = policy.settings.tilt_deg or _TILT_DEG.get(name, _UPRIGHT_MOVE_TILT_DEG)
    if encoding == "posture_flag":
        skills.seat = Move(SIT, policy, seconds, tilt_deg, entry.unwind_s or 1.0, command.idle)
    else:
        period_s = command.period_s if encoding == "phase" else None
        timing = (entry.unwind_s or 0.0, command.idle, period_s, bool(entry.chain))
        skills.moves[name] = Move(name, policy, seconds, tilt_deg, *timing)
