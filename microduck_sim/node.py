"""The sim node: the simulator on the topics that the drivers use."""

import gc
import math
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

import mujoco
import numpy as np
from nav_msgs.msg import Odometry
from rosgraph_msgs.msg import Clock

from microduck_core.joints import TICK_NS, TICK_S
from microduck_core.layers import describe
from microduck_core.profile import Profile, load_profile
from microduck_core.ros import messages, names
from microduck_core.ros.plant_edge import PlantEdge, wall_clock
from microduck_core.ros.runtime import Runtime
from microduck_core.signals import NS_PER_S, Reply, Sample
from microduck_sim.plant import GroundTruth, SimPlant, holding_loop
from microduck_sim.viewer import Viewer

_LOCKSTEP_PATIENCE_S = 2.0
_LOG_POSITION_EVERY_S = 5.0


def run(runtime: Runtime) -> None:
    robot = runtime.parameter("robot", "official", "a built-in robot or a profile file")
    mjcf = runtime.parameter("mjcf", "", "a MuJoCo model to use instead of ours")
    seed = runtime.parameter("seed", 0, "the seed of the sensor noise")
    lockstep = runtime.parameter("lockstep", False, "run as fast as the policy answers, on /clock")
    viewer = runtime.parameter("viewer", False, "open MuJoCo's window")
    profile = load_profile(robot)
    if runtime.parameter("show_settings", False, "log every value in force"):
        runtime.log.info(f"robot {profile.name}:\n{describe(profile.settings)}")
    plant = SimPlant(profile, mjcf=Path(mjcf) if mjcf else None, seed=abs(seed))
    with runtime.sole_role("plant"), ExitStack() as stack:
        window = stack.enter_context(Viewer(plant.physics)) if viewer else None
        pace = "in lock-step" if lockstep else "on wall time"
        runtime.log.info(f"simulating the {profile.name} robot {pace}")
        SimNode(runtime, plant, profile, lockstep, window).spin()


class SimNode:
    def __init__(
        self,
        runtime: Runtime,
        plant: SimPlant,
        profile: Profile,
        lockstep: bool,
        viewer: Viewer | None,
    ) -> None:
        self._runtime, self._plant, self._viewer = runtime, plant, viewer
        node = runtime.node
        self._clock = node.create_publisher(Clock, names.CLOCK, names.PUBLISH) if lockstep else None
        self._truth = node.create_publisher(Odometry, names.GROUND_TRUTH, names.PUBLISH)
        self._lockstep_ns = TICK_NS  # to ROS, time zero means no time at all
        self._now_ns: Callable[[], int] = (lambda: self._lockstep_ns) if lockstep else wall_clock()
        self._loop = holding_loop(plant, profile, self._now_ns())
        self._edge = PlantEdge(runtime, self._loop, self._now_ns, "sim")
        self._edge.serve(names.SIM_RESET, self._stand_up)
        self._logged_s, self._logged_position_m = time.monotonic(), plant.truth.position_m

    def spin(self) -> None:
        gc.freeze()  # keeps start-up's objects out of every later collection
        try:
            while not self._runtime.stop:
                if self._clock is None:
                    self._runtime.spin_once((self._loop.next_event_ns - self._now_ns()) / NS_PER_S)
                    self._run_due()
                else:
                    self._lockstep_ns = self._loop.next_tick_ns
                    self._run_due()
                    self._await_answer()
        finally:
            self._edge.close()

    def _await_answer(self) -> None:
        """Wait for a policy that is driving. With none, just keep to wall time."""
        guard = self._loop.guard
        driven = guard.unanswered_samples == 1
        deadline_s = time.monotonic() + (_LOCKSTEP_PATIENCE_S if driven else TICK_S)
        while guard.answered_ns < self._lockstep_ns and not self._runtime.stop:
            self._runtime.spin_once(min(deadline_s - time.monotonic(), TICK_S))
            if time.monotonic() >= deadline_s or (driven and guard.unanswered_samples is None):
                return

    def _run_due(self) -> None:
        if (sample := self._loop.run_due(self._now_ns())) is not None:
            self._publish(sample)

    def _publish(self, sample: Sample) -> None:
        if self._clock is not None:
            clock = Clock()
            messages.set_stamp(clock.clock, sample.stamp_ns)
            self._clock.publish(clock)
        self._edge.publish(sample)
        if self._truth.get_subscription_count():
            self._truth.publish(_odometry(self._plant.truth, sample.stamp_ns))
        if self._viewer is not None:
            self._viewer.show()
        if time.monotonic() - self._logged_s >= _LOG_POSITION_EVERY_S:
            self._log_position()

    def _log_position(self) -> None:
        position_m = self._plant.truth.position_m
        if math.dist(position_m, self._logged_position_m) > 0.05:
            self._runtime.log.info(
                f"the duck is at x {position_m[0]:.2f} m, y {position_m[1]:.2f} m"
            )
        self._logged_s, self._logged_position_m = time.monotonic(), position_m

    def _stand_up(self, now_ns: int) -> Reply:
        self._plant.stand_up()
        self._loop.start_afresh(now_ns)
        return Reply(True, "the duck is standing at the origin, holding")


def _odometry(truth: GroundTruth, time_ns: int) -> Odometry:
    message = Odometry(child_frame_id=names.TRUNK_FRAME)
    message.header.frame_id = names.WORLD_FRAME
    messages.set_stamp(message.header.stamp, time_ns)
    messages.set_xyz(message.pose.pose.position, truth.position_m)
    messages.set_wxyz(message.pose.pose.orientation, truth.orientation)
    trunk_velocity_m_s = np.empty(3)
    world_to_trunk = truth.orientation * (1, -1, -1, -1)
    mujoco.mju_rotVecQuat(trunk_velocity_m_s, truth.world_velocity_m_s, world_to_trunk)
    messages.set_xyz(message.twist.twist.linear, trunk_velocity_m_s)
    messages.set_xyz(message.twist.twist.angular, truth.gyro_rad_s)
    return message
