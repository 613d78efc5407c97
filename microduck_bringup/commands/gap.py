"""microduck identify | compare"""

import argparse
import math
from pathlib import Path

from microduck_bringup.commands.common import (
    Commands,
    add_command,
    aligned,
    note,
    number_within,
    report,
    whole_within,
)
from microduck_bringup.commands.outputs import check_output, write_output
from microduck_core.errors import InputError

_LONGEST_SWEEP_S = 900


def add_commands(commands: Commands) -> None:
    identify = add_command(
        commands, "identify", "find each joint's response to the sweep", _identify, extra="fit"
    )
    compare = add_command(
        commands, "compare", "set a recorded walk beside the simulator", _compare, extra="fit"
    )
    for parser in (identify, compare):
        parser.add_argument("bag", type=Path)
        parser.add_argument("--report", type=Path, metavar="FILE", help="also write an .html page")
        parser.add_argument("--namespace", help="in a bag of several ducks")
    add = compare.add_argument
    add(
        "--fit", action="append", default=[], help="a parameter file or built-in fit; give it twice"
    )
    add("--robot", help="a profile to simulate, if not the bag's")
    add("--policy", help="the policy's file, if it has moved")
    add("--seconds", type=number_within(3, 600), default=60.0, help="at most (default: 60)")
    add("--seed", type=whole_within(0, 2**63), default=0, help="of the simulated noise")


def _identify(arguments: argparse.Namespace) -> int:
    import numpy as np

    from microduck_lab.bags.reader import Bag
    from microduck_lab.gap import reports
    from microduck_lab.gap.response import Response, responses, sensor_noise
    from microduck_lab.gap.walk import walks_in

    if arguments.report:
        check_output(arguments.report, ".html")
    bag, noise, delay_s = Bag(arguments.bag), {}, None
    found: dict[str, Response] = {}
    for walk in walks_in(bag, arguments.namespace, _LONGEST_SWEEP_S):
        if swept := responses(walk):
            found, noise, delay_s = found | swept, sensor_noise(walk), walk.delay_s
    for damage in bag.damage:
        note(damage)
    if not found:
        raise InputError(f"{bag.path} holds no sweep. Record one with `microduck excite --sweep`.")
    if arguments.report:
        write_output(arguments.report, reports.response_html(bag.path.name, found, noise))
    joints = {
        joint: {
            "delay_s": each.delay_s,
            "bandwidth_hz": each.bandwidth_hz,
            "frequencies_hz": each.frequencies_hz.tolist(),
            "magnitudes": np.abs(each.ratios).tolist(),
            "phases_rad": np.unwrap(np.angle(each.ratios)).tolist(),
            "coherence": each.coherence.tolist(),
        }
        for joint, each in found.items()
    }
    lines = [
        *aligned(reports.response_rows(found)),
        reports.SCATTER,
        "",
        *aligned(reports.noise_rows(noise)),
    ]
    if any(each.delay_s is None for each in found.values()):
        lines += ["", "An unknown joint hardly followed the sweep. Raise --amplitude or --periods."]
    report(arguments, {"joints": joints, "noise": noise, "plant_delay_s": delay_s}, lines)
    return 0


def _compare(arguments: argparse.Namespace) -> int:
    from microduck_lab.bags.reader import Bag
    from microduck_lab.gap import reports
    from microduck_lab.gap.figures import PER_JOINT, figures_of, gap
    from microduck_lab.gap.replay import policy_of, simulate
    from microduck_lab.gap.walk import Walk, walks_in

    def travel(walk: Walk) -> tuple[int, float]:
        twists = [value for _, topic, value in walk.wishes if topic.endswith("cmd_vel")]
        return sum(math.hypot(*twist) > 0 for twist in twists), walk.seconds

    if arguments.report:
        check_output(arguments.report, ".html")
    bag = Bag(arguments.bag)
    walk = max(walks_in(bag, arguments.namespace, arguments.seconds), key=travel, default=None)
    for damage in bag.damage:
        note(damage)
    if walk is None:
        raise InputError(
            f"{bag.path} has no 3 s in the state running, with joint_states, joint_targets and "
            "imu/data. Record a walk with `microduck up --record DIR`."
        )
    policy, recorded, simulated = policy_of(walk, arguments.policy), figures_of(walk), []
    for fit in [None] * (len(arguments.fit) < 2) + arguments.fit:
        figures = figures_of(simulate(walk, policy, arguments.robot, fit, arguments.seed))
        simulated.append({"fit": fit or "the profile's", **figures, "gap": gap(recorded, figures)})
    result = {
        "policy": policy.name,
        "plant_delay_s": walk.delay_s,
        "recorded": recorded,
        "simulated": simulated,
    }
    if arguments.report:
        write_output(arguments.report, reports.gap_html(bag.path.name, result))
    tables = [*(reports.joint_rows(result, key) for key in PER_JOINT), reports.gap_rows(result)]
    lines = [line for rows in tables for line in ("", *aligned(rows))]
    report(arguments, result, [*lines[1:], *reports.endings(result)])
    return 0
