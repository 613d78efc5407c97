"""Getting up and being held, in the simulator and under both safety layers."""

import shutil

import numpy as np
import pytest

from microduck_core.plant.types import State
from microduck_core.robot.rotations import tilt_deg
from microduck_lab.lockstep import LockstepDuck
from microduck_policy.control.skills import load_skills
from microduck_policy.loading.policy import load_policy
from microduck_policy.safety.state_machine import Phase
from support.paths import UPSTREAM, needs_upstream
from support.rig import FAMILIES, profile_of


def states_over(duck, seconds, twist=(0, 0, 0), until=None):
    states = []
    for _ in range(round(seconds * 50)):
        duck.supervisor.commands.set_twist(twist, duck.now_s)
        duck.tick()
        if states[-1:] != [duck.supervisor.state]:
            states.append(duck.supervisor.state)
        if duck.supervisor.phase is until:
            break
    return states


@needs_upstream
@pytest.mark.parametrize("name", ["standup", "standup_gentle"])
@pytest.mark.parametrize("push_m_s", [(1.5, 0), (-1.5, 0), (0, 1.5)])
def test_upstreams_get_up_policies_rise_on_their_own_body(tmp_path, name, push_m_s):
    getup = tmp_path / "getup.onnx"
    shutil.copy(UPSTREAM / f"policies/{name}.onnx", getup)
    getup.with_suffix(".settings.yaml").write_text("role: getup")
    duck = LockstepDuck(
        load_policy(UPSTREAM / "policies/walking.onnx"),
        profile_of("official"),
        mjcf=UPSTREAM / "prototype_standup/robot.xml",
        skills=load_skills(str(getup)),
    )
    assert duck.supervisor.enable(duck.now_s, ramp_s=0).success
    states_over(duck, 1)
    duck.plant.push(*push_m_s)
    states_over(duck, 2, until=Phase.SETTLING)
    states = states_over(duck, 35, until=Phase.RUNNING)
    assert states[:2] == [State.LIMP, State.RECOVERING], duck.supervisor.explanation
    assert states_over(duck, 1) == [State.RUNNING], duck.supervisor.explanation
    assert tilt_deg(duck.plant.truth.orientation) < 20


@pytest.mark.parametrize("robot", FAMILIES)
@pytest.mark.parametrize("twist", [(0, 0, 0), (0.2, 0, 0)])
def test_a_lifted_duck_stops_kicking_and_goes_on_once_it_is_set_down(robot, twist):
    duck = LockstepDuck(load_policy("waddle"), profile_of(robot))
    duck.supervisor.enable(duck.now_s, ramp_s=0)
    assert states_over(duck, 2, twist) == [State.RUNNING]
    duck.plant.hand.lift()
    assert states_over(duck, 3, twist) == [State.RUNNING, State.HELD]
    assert np.abs(duck.tick().velocities_rad_s).max() < 0.3
    duck.plant.hand.set_down()
    assert states_over(duck, 2.5, twist) == [State.HELD, State.RUNNING]
    start_m = duck.plant.truth.position_m[:2].copy()
    assert states_over(duck, 2, (0.2, 0, 0)) == [State.RUNNING]
    assert np.linalg.norm(duck.plant.truth.position_m[:2] - start_m) > 0.15
