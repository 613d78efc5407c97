"""An incident as data, and in plain words."""

import math
import time
from typing import Any

import numpy as np

from microduck_core.blackbox.layout import Rows
from microduck_core.plant.types import NS_PER_S
from microduck_core.robot.joints import TICK_S
from microduck_lab.blackbox.incident import Incident

AFTER_S = 2.5
_SLOW_MS = 2.5 * TICK_S * 1000


def tilts_deg(rows: Rows) -> Rows:
    _, x, y, _ = rows["orientation"].T
    tilts: Rows = np.degrees(np.arccos(np.clip(1 - 2 * (x * x + y * y), -1, 1)))
    return tilts


def local_time(wall_ns: int) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(wall_ns // NS_PER_S))


def story(incident: Incident, before_s: float) -> dict[str, Any]:
    first = incident.first
    events = [
        {"seconds": round(seconds, 3), "side": each.role, "text": each.text}
        for each in incident.events
        if -before_s <= (seconds := (each.stamp_ns - first.stamp_ns) / NS_PER_S) <= AFTER_S
    ]
    return {
        "file": str(incident.path),
        "time": local_time(first.wall_ns),
        "first": {"side": first.role, "text": first.text},
        "events": events,
        "findings": [
            *(line for role in incident.boxes for line in _timing(incident, role, before_s)),
            *_conditions(incident, before_s),
        ],
    }


def story_lines(told: dict[str, Any]) -> list[str]:
    first = told["first"]
    return [
        f"{told['time']}  first to trip, on the {first['side']}'s side:",
        f"  {first['text']}",
        "",
        *(f"{each['seconds']:+8.3f} s  {each['side']:<7}{each['text']}" for each in told["events"]),
        "",
        *told["findings"],
    ]


def _timing(incident: Incident, role: str, before_s: float) -> list[str]:
    box, (seconds, rows) = incident.boxes[role], incident.ticks(role, before_s, AFTER_S)
    lines = []
    if len(rows) and rows["stage_ms"].max() > _SLOW_MS:
        row, stage = np.unravel_index(rows["stage_ms"].argmax(), rows["stage_ms"].shape)
        lines.append(
            f"The {role} spent {rows['stage_ms'][row, stage]:.0f} ms {box.facts['stages'][stage]}, "
            f"just before the sample at {seconds[row]:+.2f} s."
        )
    ended_s = (int(box.now["stamp_ns"][0]) - incident.first.stamp_ns) / NS_PER_S
    if -before_s < ended_s <= 0:
        lines.append(f"The {role} saw no sample after {ended_s:+.2f} s, and was last {box.stage}.")
    return lines


def _conditions(incident: Incident, before_s: float) -> list[str]:
    role = incident.fuller_role
    _, rows = incident.ticks(role, before_s, 0)
    if not len(rows):
        return []
    joints, facts = incident.boxes[role].facts["joints"], []
    if len(tilts := _finite(tilts_deg(rows))):
        facts.append(
            f"tilt {np.median(tilts):.0f} degrees as a rule, and {tilts[-1]:.0f} at the end"
        )
    efforts_nm = np.nan_to_num(np.abs(rows["efforts_nm"])).max(axis=0)
    facts.append(f"torque up to {efforts_nm.max():.2f} N m, at {joints[efforts_nm.argmax()]}")
    if role == "plant":
        if len(delays_ms := _finite(rows["delay_s"]) * 1000):
            facts.append(f"delay {np.median(delays_ms):.0f} ms, and {delays_ms.max():.0f} at worst")
        if len(voltages_v := _finite(rows["battery_v"])):
            facts.append(f"battery down to {voltages_v.min():.1f} V")
        if (heat_c := np.nan_to_num(rows["temperatures_c"][-1])).any():
            facts.append(f"hottest servo {joints[heat_c.argmax()]}, at {heat_c.max():.0f} C")
        lost, rejected = (int(np.ptp(rows[name])) for name in ("lost_reads", "rejected_commands"))
        facts.append(f"{lost} reads lost and {rejected} commands rejected")
    span_s = math.ceil(np.ptp(rows["stamp_ns"]) / NS_PER_S)
    return [f"In the {span_s} s before:", *(f"  {fact}" for fact in facts)]


def _finite(values: Rows) -> Rows:
    return values[np.isfinite(values)]
