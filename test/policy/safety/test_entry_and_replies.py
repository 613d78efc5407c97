"""What is known to end badly does not start, and each reply is true."""

import math
import shlex

import numpy as np
import pytest

from microduck_bringup.cli.main import build_parser
from microduck_core.config.layers import Layer
from microduck_core.config.profile import load_profile
from microduck_core.plant.types import DelayFigures, State
from microduck_policy.control.skills import load_skills
from microduck_policy.delay.compensation import Compensation, compensation_for
from microduck_policy.delay.predictor_file import made_for
from microduck_policy.loading.policy import load_policy
from microduck_policy.safety.state_machine import Phase
from support import networks
from support.samples import HOME
from support.supervised import Rig


def delay(seconds):
    return {"delay": DelayFigures(seconds, 0, seconds)}


def squat(hip_rad, ankle_rad=None, neck_rad=0.0):
    """With flat soles under an upright trunk, unless the ankle is given."""
    pose = HOME.copy()
    pose[:7] = (
        0,
        0,
        hip_rad,
        1.57,
        1.57 - hip_rad if ankle_rad is None else ankle_rad,
        neck_rad,
        0.2,
    )
    pose[9:14] = -pose[:5]
    return pose


@pytest.fixture
def path(tmp_path):
    return networks.write_constant(tmp_path / "gait.onnx")


@pytest.fixture
def rig(path, profile):
    return Rig(path, profile)


@pytest.fixture
def seated(path, profile):
    skills = load_skills("starter")
    skills.getup = None
    return Rig(path, profile, skills=skills)


@pytest.mark.parametrize(
    ("pose", "flaw"),
    [
        (squat(-0.35, ankle_rad=0), "its soles are not flat"),
        (squat(0.05, neck_rad=-0.9), "its weight is on its toes"),
        (squat(0.35, neck_rad=0.9), "its weight is on its heels"),
    ],
)
def test_a_seat_that_the_duck_cannot_rise_from_is_refused(seated, pose, flaw):
    seated.tick(positions=pose)
    reply = seated.supervisor.enable(seated.now)
    assert (reply.success, flaw in reply.message, seated.state) == (False, True, State.HOLDING)


def test_a_get_up_policy_is_no_way_out_of_a_bad_seat_while_getting_up_is_off(path):
    profile = load_profile("official", Layer("the test", {"limits": {"recovery_tries": 0}}))
    rig = Rig(path, profile, skills=load_skills("starter"))
    rig.tick(positions=squat(-0.35, ankle_rad=0))
    assert "would fall over if it rose" in rig.supervisor.enable(rig.now).message


def test_a_squatting_duck_balances_and_then_rises_unless_it_has_slipped(seated):
    on_its_heels = squat(0.1, neck_rad=0.1)
    for then, state in ((squat(-0.35, ankle_rad=0), State.HOLDING), (on_its_heels, State.RUNNING)):
        seated.tick(positions=on_its_heels)
        assert seated.supervisor.enable(seated.now) == (True, "rising, then running")
        turned = seated.tick(50, positions=on_its_heels).positions_rad - on_its_heels
        assert (turned[2] < -0.02, turned[11], np.count_nonzero(turned)) == (True, -turned[2], 2)
        seated.tick(49, positions=on_its_heels)
        seated.tick(3, positions=then)
        assert seated.state is state
        assert seated.supervisor.reason.startswith("not started") == (state is State.HOLDING)


def test_a_long_delay_with_no_predictor_is_refused_with_a_line_to_paste(tmp_path, path):
    (robot := tmp_path / "my duck's.yaml").write_text("extends: official")
    (gait := tmp_path / "my $gait.yaml").write_text(f"extends: {path}\naction_scale: 0.9")
    policy, profile = load_policy(gait), load_profile(robot)
    rig = Rig(gait, profile, compensation=compensation_for(policy, profile, None, None, print))
    rig.report(**delay(0.0351))
    refusal = rig.supervisor.enable(rig.now)
    assert (refusal.success, rig.state) == (False, State.HOLDING)
    pasted = build_parser().parse_args(shlex.split(refusal.message.split("`")[1])[1:])
    wanted = made_for(load_policy(pasted.policy), load_profile(pasted.robot))
    assert (wanted, pasted.robot) == (made_for(policy, profile), str(robot))
    rig.report(**delay(0.035))
    rig.run().report(**delay(0.06))
    rig.tick()
    assert rig.supervisor.stopping_for.startswith("the delay is 60 ms")


def test_a_swap_to_a_gait_that_cannot_take_the_delay_is_refused(path, profile):
    rig = Rig(path, profile, compensation=Compensation((0.03, 0.08), None)).run()
    rig.report(**delay(0.06))
    reply = rig.supervisor.swap_gait(load_policy(path), Compensation((0.015, 0.03), None))
    assert (reply.success, "trained for 30 ms at most" in reply.message) == (False, True)


def test_getting_up_is_off_where_the_guard_would_not_allow_it(path, profile):
    rig = Rig(path, profile, skills=load_skills("starter"))
    rig.report(may_get_up=False)
    rig.tick(pitch_deg=90)
    assert "getting up is off at the plant" in rig.supervisor.enable(rig.now).message


def test_disable_does_not_promise_holding_in_an_orderly_stop(rig):
    supervisor = rig.run().supervisor
    supervisor.rest(rig.now)
    assert supervisor.disable(rig.now) == (False, "stopping: asked to rest; then relaxed")
    assert supervisor.start_skill("sit").message.endswith("asked to rest; then relaxed")
    rig.tick(130)
    assert supervisor.disable(rig.now) == (True, "stopping: asked to rest; then relaxed")
    rig.tick(50)
    assert supervisor.disable(rig.now) == (True, "relaxed: stopped: asked to rest")


def test_enable_says_so_when_it_calls_a_disable_off(rig):
    rig.run().supervisor.disable(rig.now)
    assert rig.supervisor.reason == "coming to a stand"
    assert rig.supervisor.enable(rig.now) == (True, "running: gait")
    assert rig.supervisor.enable(rig.now) == (True, "already running")


def test_a_skill_is_refused_with_the_remedy_that_fits_the_phase(rig):
    def remedy():
        return rig.supervisor.start_skill("sit").message.rpartition("; ")[2]

    assert remedy() == "enable it first"
    rig.supervisor.enable(rig.now)
    assert remedy() == "ask again once it is running"
    rig.supervisor._machine.phase = Phase.STEADYING
    assert remedy() == "ask again in a second"
    rig.tick(positions=math.nan)
    assert remedy() == "call reset first"


def test_the_state_follows_a_plant_that_shuts_down_and_finds_no_fault_in_it(rig):
    assert not rig.supervisor.is_shutting_down
    rig.run().report(shutting_down=True, commanded=False, refusal="the plant is shutting down")
    assert (rig.state, rig.supervisor.is_shutting_down) == (State.LIMP, True)
    assert rig.supervisor.enable(rig.now) == (False, "the plant is shutting down")
    for _ in range(80):
        rig.report()
        rig.tick(gyro=(3, 0, 0))
    assert (rig.state, rig.supervisor.reason) == ("relaxed", "stopped: the plant is shutting down")


def test_a_new_plant_is_not_ready_until_its_first_sample_and_an_unclean_end_is_named(rig):
    assert (rig.supervisor.awaits_first_sample, rig.supervisor.reflex) == (False, None)
    rig.report(epoch=1, torque_on=False, ended_uncleanly=True)
    assert rig.supervisor.awaits_first_sample
    assert "ended without warning" in rig.supervisor.reason
    rig.report(ended_uncleanly=False)
    assert rig.supervisor.reason == "torque is off"


def test_the_status_tells_what_enable_would_do(tmp_path, profile):
    rig = Rig(networks.write_constant(tmp_path / "still.onnx"), profile)
    assert rig.supervisor.status(rig.now).refusal == ""
    rig.tick(10, pitch_deg=90)
    status = rig.supervisor.status(rig.now)
    assert (status.phase, status.must_be_stood_up) == ("fallen", True)
    assert not status.gets_up_when_enabled
    assert status.refusal == rig.supervisor.enable(rig.now).message
