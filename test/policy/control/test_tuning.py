import numpy as np
import pytest

from microduck_bringup.tuning_files import check_path, save_tuning
from microduck_core.config.profile import load_profile
from microduck_core.errors import InputError
from microduck_core.plant.types import DelayFigures
from microduck_policy.control.filters import EASE_TICKS
from microduck_policy.control.skills import skills_for
from microduck_policy.control.tuning import Tuning
from microduck_policy.delay.compensation import compensation_for
from microduck_policy.loading.policy import load_policy
from microduck_policy.loading.store import BUNDLED_PATH
from support import networks
from support.samples import HOME
from support.supervised import Rig

BUILT_IN = {"policy": str(BUNDLED_PATH), "robot": "official"}


@pytest.fixture
def rig(tmp_path, profile):
    return Rig(networks.write_constant(tmp_path / "gait.onnx", 0.2), profile).run()


@pytest.fixture
def tuning(rig, profile):
    return Tuning(rig.supervisor.skill_runner, profile)


def offsets_rad(rig, ticks):
    return [rig.tick().positions_rad[0] - HOME[0] for _ in range(ticks)]


def test_a_new_scale_eases_in_evenly_over_a_second(rig, tuning):
    tuning.set({"action_scale": 0.5})
    expected = [*np.linspace(0.2, 0.1, EASE_TICKS + 1)[1:], 0.1]
    assert offsets_rad(rig, EASE_TICKS + 1) == pytest.approx(expected)
    assert (tuning.origins["action_scale"].origin, tuning.changes) == (
        "tuned",
        {"action_scale": 0.5},
    )


def test_a_change_during_a_change_goes_on_from_where_that_one_is(rig, tuning):
    tuning.set({"action_scale": 0.5})
    before = offsets_rad(rig, EASE_TICKS // 2)
    tuning.set({"action_scale": 1.2})
    after = offsets_rad(rig, EASE_TICKS)
    assert np.abs(np.diff([*before, *after])).max() < 0.0021
    assert after[-1] == pytest.approx(0.24)


def test_the_walking_gain_eases_in_and_outlasts_a_stop(rig, tuning):
    tuning.set({"servo.walking_gain": 150})
    shares = [rig.tick().stiffness[0] for _ in range(EASE_TICKS)]
    assert shares == pytest.approx(np.linspace(1, 0.75, EASE_TICKS + 1)[1:])
    rig.supervisor.disable(rig.now)
    rig.tick(100)
    assert rig.run().tick().stiffness[0] == pytest.approx(0.75)


def test_a_filter_that_is_switched_on_eases_in(rig, tuning):
    rig.tick(battery_v=6.4)
    tuning.set({"voltage_compensation.enabled": True, "voltage_compensation.nominal_v": 8})
    seen = offsets_rad(rig, EASE_TICKS)
    assert (seen[0], seen[-1]) == pytest.approx((0.2, 0.25), abs=0.001)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"action_scale": 2.1}, "Give a number from 0.1 to 2"),
        ({"action_scale": float("nan")}, "cannot be nan"),
        ({"action_scale": True}, "Give a number"),
        ({"servo.walking_gain": 50}, "a whole number from 63 to 800"),
        ({"servo.walking_gain": 180.5}, "a whole number"),
        ({"low_pass.enabled": 1}, "true or false"),
        ({"limits.fall_tilt_deg": 80}, "cannot be tuned"),
    ],
)
def test_one_bad_value_refuses_the_whole_change(rig, tuning, change, words):
    with pytest.raises(InputError, match=words):
        tuning.set({"voltage_compensation.enabled": True} | change)
    assert (tuning.changes, offsets_rad(rig, 5)) == ({}, pytest.approx([0.2] * 5))


def test_compensation_is_switched_off_and_on(profile):
    offered = compensation_for(load_policy("waddle"), profile, None, None, pytest.fail)
    rig = Rig("waddle", profile, compensation=offered).run()
    tuning = Tuning(rig.supervisor.skill_runner, profile)
    tuning.set({"compensation": "off"})
    assert (rig.supervisor.delay_range, rig.supervisor.compensation) == (None, None)
    tuning.set({"compensation": True})
    rig.report(delay=DelayFigures(0.08, 0, 0.08))
    assert rig.supervisor.skill_runner.needs_prediction


def test_a_new_gait_brings_its_own_settings_and_keeps_the_gain(rig, tuning, tmp_path):
    tuning.set({"action_scale": 0.5, "servo.walking_gain": 150})
    assert tuning.of_the_gait == ["action_scale"]
    other = load_policy(networks.write_constant(tmp_path / "other.onnx", 0.1))
    assert rig.supervisor.swap_gait(other, None).success
    command = rig.tick(EASE_TICKS)
    assert tuning.changes == {"servo.walking_gain": 150}
    assert (command.positions_rad[0], command.stiffness[0]) == pytest.approx((0.1, 0.75))


def test_saved_values_of_both_kinds_load_again(tmp_path):
    values = {"action_scale": 0.95, "low_pass.legs": 0.8, "imu.trim_deg": [1.0, -0.5]}
    gait, robot = save_tuning(tmp_path / "mön.yaml", values, BUILT_IN)
    assert "extends: waddle" in gait.path.read_text()
    settings = load_policy(gait.path).settings
    assert (settings.action_scale, settings.low_pass.legs) == (0.95, 0.8)
    assert load_profile(robot.path).imu.trim_deg == (1.0, -0.5)


def test_saving_into_a_file_keeps_its_other_keys_and_a_copy(tmp_path):
    path, before = tmp_path / "mine.yaml", "extends: hd1910  # my duck\nimu: {source: bus}\n"
    path.write_text(before)
    save_tuning(path, {"imu.trim_deg": [2.0, 0.0]}, BUILT_IN | {"robot": str(path)})
    saved = load_profile(path)
    assert (saved.servo.model, saved.imu.source, saved.imu.trim_deg) == ("hd1910", "bus", (2, 0))
    assert (tmp_path / "mine.yaml.bak").read_text() == before


def test_a_tuned_set_keeps_its_skills(tmp_path):
    gait = load_policy(networks.write_set(tmp_path / "set"))
    running = BUILT_IN | {"policy": str(gait.from_set)}
    (saved,) = save_tuning(tmp_path / "tuned.yaml", {"action_scale": 0.8}, running)
    again = load_policy(saved.path)
    assert (again.name, again.settings.action_scale) == ("velstand", 0.8)
    assert "roulade" in skills_for(again).names
    assert skills_for(load_policy(gait.path)).names == []


@pytest.mark.parametrize(
    ("name", "words"),
    [("a.json", "End --save with"), ("no/a.yaml", "folder that exists"), ("list.yaml", "neither")],
)
def test_a_file_that_cannot_take_the_values_is_refused_first(tmp_path, name, words):
    (tmp_path / "list.yaml").write_text("milk: 2")
    with pytest.raises(InputError, match=words):
        check_path(tmp_path / name)
