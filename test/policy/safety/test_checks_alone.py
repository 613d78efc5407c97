"""The checks that a program may use without a supervisor."""

import dataclasses

import numpy as np

from microduck_core.robot.joints import TICK_NS
from microduck_core.safety.falls import FallDetector
from microduck_policy.safety.freeze import Freeze
from microduck_policy.safety.posture import flaw_in_reading
from support.samples import make_sample


def test_the_fall_detector_confirms_a_tilt_before_it_names_it(profile):
    falls, lying = (
        FallDetector(profile.limits),
        [make_sample(n * TICK_NS, pitch_deg=80) for n in range(10)],
    )
    verdicts = [falls.verdict(sample.imu) for sample in lying]
    assert (verdicts[0], verdicts[-1]) == ("", "tilted 80 degrees")
    assert falls.fall_in(lying[-1].imu).is_fall


def test_an_imu_that_repeats_itself_is_named(profile):
    freeze, same = Freeze(profile), [make_sample(n * TICK_NS, shaken=False) for n in range(100)]
    verdicts = [freeze.verdict(sample, sample.imu, 0.02) for sample in same]
    assert (verdicts[0], verdicts[-1]) == ("", "the IMU is frozen: it repeats one reading")


def test_a_quaternion_of_the_wrong_length_is_a_flaw():
    sample = make_sample()
    short = dataclasses.replace(sample.imu, orientation=np.array([0.9, 0, 0, 0]))
    assert flaw_in_reading(sample, short) == "the IMU's quaternion has length 0.90, not 1"
