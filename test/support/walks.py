"""Simulated ducks that are swept or driven, written down as a bag's reader would give them."""

from microduck_core.robot.joints import POLICY_JOINTS
from microduck_lab.gap.walk import WalkBuilder
from microduck_lab.lockstep import LockstepDuck
from microduck_policy.loading.policy import load_policy


def swept(profile, joints, offsets_rad):
    duck, builder = LockstepDuck(load_policy("waddle"), profile), WalkBuilder()
    duck.supervisor.enable(duck.now_s, ramp_s=0)
    duck.loop.guard.on_write = lambda written: builder.add(
        "targets", written.written_ns / 1e9, written.positions_rad[:14]
    )
    for joint in joints:
        for offset_rad in [0.0] * 25 + offsets_rad.tolist() + [0.0] * 5:
            assert duck.supervisor.excitation.set({joint: offset_rad}, duck.now_ns)
            builder.add(
                "excitation", duck.now_s, [offset_rad * (j == joint) for j in POLICY_JOINTS]
            )
            sample = duck.tick()
            builder.add("positions", duck.now_s, sample.positions_rad[:14])
            builder.add("velocities", duck.now_s, sample.velocities_rad_s[:14])
            builder.add_imu(duck.now_s, sample.imu.orientation, sample.imu.gyro_rad_s)
    return builder.walk(duck.supervisor.state, {})
