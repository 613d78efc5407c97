"""microduck rollout"""

import argparse
import contextlib
import dataclasses
from pathlib import Path
from typing import TYPE_CHECKING, Any

from microduck_bringup.commands.common import (
    Commands,
    add_command,
    add_robot,
    note,
    number_within,
    report,
)
from microduck_bringup.robot import RobotArguments
from microduck_core.errors import InputError

if TYPE_CHECKING:
    from microduck_core.config.profile import Profile
    from microduck_lab.rollout import RolloutResult
    from microduck_policy.delay.compensation import Compensation
    from microduck_policy.loading.policy import Policy


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "rollout", "simulate a walk without ROS", _rollout)
    add = parser.add_argument
    add("--policy", default=RobotArguments.policy, help="a policy's name or its .onnx file")
    add_robot(parser)
    add("--mjcf", type=Path, help="a MuJoCo model to simulate instead of ours")
    add(
        "--cmd",
        type=number_within(-100, 100),
        nargs=3,
        required=True,
        metavar=("VX", "VY", "WZ"),
        help="the velocity command, in m/s, m/s and rad/s",
    )
    add("--seconds", type=number_within(0.02, 86400), required=True, help="simulated time")
    add("--seed", type=int, default=0, help="seeds the starting pose and the sensor noise")
    add("--delay-ms", type=number_within(0, 1000), help="from sample to motor")
    add("--jitter-ms", type=number_within(0, 1000), help="how far the delay varies each way")
    add("--compensation", choices=("on", "off"), default="on", help="for delay (default: on)")
    add("--predictor", type=Path, metavar="FILE", help="use this one, not the cached one")
    add("--velocity-lag-ms", type=number_within(0, 1000), help="the age of the joint velocities")
    add("--backlash-deg", type=number_within(0, 10), help="the play each way")
    add("--noise", choices=("on", "off"), default="on", help="sensor noise (default: on)")
    add("--video", type=Path, metavar="FILE", help="film the walk, as .mp4 or .gif")


def _rollout(arguments: argparse.Namespace) -> int:
    if arguments.seed < 0:
        raise InputError(f"the seed is {arguments.seed}. Give a whole number from 0 up.")
    if arguments.video:
        from microduck_lab.opengl import choose_offscreen_opengl

        choose_offscreen_opengl()
    from microduck_lab.lockstep import LockstepDuck
    from microduck_lab.rollout import run_rollout
    from microduck_policy.loading.policy import load_policy

    profile, policy = _profile(arguments), load_policy(arguments.policy)
    compensation = _compensation(arguments, policy, profile)
    duck = LockstepDuck(policy, profile, compensation, mjcf=arguments.mjcf, seed=arguments.seed)
    with contextlib.ExitStack() as stack:
        after_tick = None
        if arguments.video:
            from microduck_lab.video import filming

            after_tick = stack.enter_context(
                filming(duck.plant.physics, arguments.video)
            ).after_tick
        result = run_rollout(duck, arguments.cmd, arguments.seconds, after_tick)
    notes = policy.mismatches(profile, None if compensation else profile.simulation.delay_s)
    if result.command != tuple(arguments.cmd):
        clamped = " ".join(f"{value:g}" for value in result.command)
        notes.append(f"the command was clamped to {clamped}, the trained range of {policy.name}")
    for text in notes:
        note(text)
    report(arguments, dataclasses.asdict(result), _lines(result))
    return 0


def _compensation(
    arguments: argparse.Namespace, policy: "Policy", profile: "Profile"
) -> "Compensation | None":
    from microduck_lab.prepare.cache import prepare
    from microduck_policy.delay.compensation import compensation_for

    if arguments.compensation == "off":
        if arguments.predictor:
            raise InputError("--predictor does not go with --compensation off. Leave one out.")
        return None
    found = compensation_for(policy, profile, arguments.mjcf, arguments.predictor, note)
    longest_s = round(profile.simulation.delay_s + profile.simulation.jitter_s, 6)
    if found.predictor is not None or longest_s <= found.delay_range.high_s:
        return found
    return compensation_for(
        policy, profile, arguments.mjcf, prepare(policy, profile, arguments.mjcf), note
    )


def _profile(arguments: argparse.Namespace) -> "Profile":
    from microduck_core.config.layers import Layer
    from microduck_core.config.profile import load_profile
    from microduck_core.config.simulation import Noise

    simulation: dict[str, Any] = {}
    if arguments.delay_ms is not None:
        simulation["delay_s"] = arguments.delay_ms / 1000
    if arguments.jitter_ms is not None:
        simulation["jitter_s"] = arguments.jitter_ms / 1000
    if arguments.velocity_lag_ms is not None:
        simulation["velocity_lag_s"] = arguments.velocity_lag_ms / 1000
    if arguments.backlash_deg is not None:
        simulation["backlash_deg"] = arguments.backlash_deg
    if arguments.noise == "off":
        simulation["noise"] = dict.fromkeys(Noise.__struct_fields__, 0)
    return load_profile(arguments.robot, Layer("command line", {"simulation": simulation}))


def _lines(result: "RolloutResult") -> list[str]:
    (vx, vy, wz), power = result.velocity, result.power
    return [
        f"{'fell after' if result.fell else 'stayed up for'} {result.seconds:g} s",
        f"distance      {result.distance_m:.3f} m",
        f"speed         {result.speed_mps:.3f} m/s",
        f"velocity      vx {vx:+.3f} m/s, vy {vy:+.3f} m/s, wz {wz:+.3f} rad/s",
        f"trunk height  {result.trunk_height_m * 1000:.1f} mm",
        f"power         {power.mean_w:.2f} W",
        f"heat          {power.copper_w:.2f} W in copper, {power.friction_w:.2f} W in friction",
        f"battery       peak {power.peak_current_a:.2f} A, "
        f"sagging {power.peak_sag_v * 1000:.0f} mV; ends at {power.resting_v:.3f} V",
        f"hottest       {power.hottest_joint}, at {power.hottest_c:.1f} C",
        f"state         {result.state}: {result.reason}",
    ]
