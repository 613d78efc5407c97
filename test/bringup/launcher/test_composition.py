"""Plant and policy in one process look the same from outside, and are as safe."""

import contextlib
import types

import pytest
from sensor_msgs.msg import JointState
from std_srvs.srv import Trigger

from microduck_bringup.launcher.robot import RobotArguments, composed, nodes_for
from microduck_core.plant.types import State
from microduck_core.ros import cdr
from microduck_core.ros.plant_interface import PlantInterface
from microduck_core.ros.runtime import ros_runtime
from microduck_core.system.stopping import StopRequest
from microduck_policy.ros import node as policy_node
from microduck_policy.safety.state_machine import Phase
from microduck_sim import SimLoop, SimPlant
from support.command import nodes_of
from support.rig import profile_of


@pytest.mark.parametrize(
    ("arguments", "processes"),
    [
        ({"backend": "hardware"}, ["driver"]),
        ({"backend": "virtual", "dashboard": True}, ["virtual", "driver", "dashboard"]),
        ({"backend": "hardware", "side": "plant"}, ["driver"]),
        ({"side": "policy"}, ["policy"]),
        ({"backend": "robotd"}, ["robotd_client"]),
    ],
)
def test_the_policy_and_the_imu_join_a_plant_that_starts_here(arguments, processes):
    assert [each.name for each in composed(nodes_for(RobotArguments(**arguments)))] == processes


def test_the_graph_is_that_of_two_processes(up, probe):
    def graph(namespace):
        node = probe.node
        names = node.get_node_names_and_namespaces()
        return {
            (name, each.removeprefix(namespace))
            for name in ("sim", "policy")
            if (name, namespace) in names
            for offers in (
                node.get_publisher_names_and_types_by_node,
                node.get_service_names_and_types_by_node,
            )
            for each, _ in offers(name, namespace)
        }

    one = up("--namespace", "one")
    for side in ("plant", "policy"):
        up("--namespace", "two", "--side", side)
    documented = {("policy", "/joint_commands"), ("policy", "/skill/sit"), ("sim", "/sim/reset")}
    probe.wait_for(
        lambda: documented < graph("/one") == graph("/two") - {("policy", "/fault_report")},
        "the same graph",
    )
    assert set(nodes_of(one)) == {"sim"}


def test_the_policys_own_commands_are_published_but_not_taken_for_a_rivals(up, probe):
    commands = probe.listen(JointState, "joint_commands")
    rival = probe.node.create_publisher(JointState, "joint_commands", 1)
    up("--enable")
    probe.wait_for_state("running")
    probe.wait_simulated(1.5)
    assert (len(commands) > 20, probe.plant["rejected_commands"]) == (True, "0")
    stray = JointState(name=["mouth"], position=[0.3])
    probe.wait_for(
        lambda: rival.publish(stray) or probe.plant["rejected_commands"] != "0", "a rejection"
    )


class Duck:
    """In this process, on a clock of the test's."""

    def __init__(self, stack, profile, use_sim_time="true", backend="sim"):
        words = ["--ros-args", "-p", f"use_sim_time:={use_sim_time}", "-p", "enable:=true"]
        self.runtime = stack.enter_context(ros_runtime("sim", StopRequest(), is_guest=True))
        own = stack.enter_context(contextlib.closing(self.runtime.component("policy", words)))
        self.policy = stack.enter_context(policy_node.start(own))
        self.runtime.components["policy"] = self.policy
        self.now_ns = 10**9
        self.loop = SimLoop(SimPlant(profile), profile, self.now_ns)
        self.edge = PlantInterface(self.runtime, self.loop, lambda: self.now_ns, backend)
        self.edge.step = self.step
        stack.enter_context(self.edge)

    def step(self):
        self.now_ns = max(self.edge.next_due_ns, self.now_ns)
        self.edge.serve_requests(0.001)
        self.edge.run_due()

    def until(self, condition):
        for _ in range(20_000):
            if condition():
                return
            self.step()
        raise AssertionError(self.policy.supervisor.explanation)

    def stall_in_the_policy(self, stall_ms):
        """On every fifth tick, for a while. Returns the plant's status."""
        answer, later = self.policy.answer, self.loop.samples + 150

        def answer_late(sample):
            self.now_ns += stall_ms * 1_000_000 * (self.loop.samples % 5 == 0)
            return answer(sample)

        self.policy.answer = answer_late
        self.until(lambda: self.loop.samples == later)
        return self.loop.status


@pytest.fixture
def duck(profile):
    with contextlib.ExitStack() as stack:
        duck = Duck(stack, profile)
        duck.until(lambda: duck.policy.supervisor.state is State.RUNNING)
        yield duck


@pytest.mark.parametrize("where", ["step", "note_time", "note_plant", "disable"])
def test_an_exception_in_the_policy_is_a_fault_with_a_soft_landing(duck, monkeypatch, where):
    guard, supervisor = duck.loop.guard, duck.policy.supervisor
    with monkeypatch.context() as broken:
        broken.setattr(duck.policy, "_request", lambda _action: 1 / 0)
        broken.setattr(supervisor, where, lambda *_: 1 / 0)
        if where == "disable":
            client = duck.runtime.node.create_client(Trigger, "disable")
            duck.until(client.service_is_ready)
            client.call_async(Trigger.Request())
        duck.until(lambda: guard.fault)
        assert "the policy node failed with ZeroDivisionError" in guard.fault
        assert (guard.torque_on, guard.is_soft(guard.stiffness)) == (True, True)
        duck.until(lambda: not guard.torque_on)
    duck.until(lambda: supervisor.state is State.FAULT)


@pytest.mark.parametrize("stall_ms", [18, 33, 50, 300])
def test_a_host_that_stalls_in_the_policy_adds_no_delay_in_the_simulator(duck, profile, stall_ms):
    """Or a busy host would switch the predictor on, and with that getting up and the moves off."""
    status = duck.stall_in_the_policy(stall_ms)
    assert (status.held_to_s, status.rejected_commands) == (None, 0)
    assert status.delay.worst_s == pytest.approx(profile.simulation.delay_s, abs=0.002)


@pytest.mark.parametrize(
    ("backend", "waits", "held_to_s"),
    [("virtual", True, None), ("virtual", False, 0.035), ("hardware", True, 0.035)],
)
def test_elsewhere_a_stall_is_delay_unless_the_virtual_bus_waits(
    monkeypatch, backend, waits, held_to_s
):
    monkeypatch.setattr(SimLoop, "world_pauses", False)
    profile = profile_of("official", simulation={"waits_for_goals": waits})
    with contextlib.ExitStack() as stack:
        duck = Duck(stack, profile, backend=backend)
        duck.until(lambda: duck.policy.supervisor.state is State.RUNNING)
        assert duck.stall_in_the_policy(35).held_to_s == pytest.approx(held_to_s, abs=0.003)


@pytest.fixture
def real_time_duck(profile, monkeypatch):
    """Its world does not wait, and its policy's wall clock is the test's."""
    duck = None
    clock = types.SimpleNamespace(monotonic=lambda: duck.now_ns / 1e9 if duck else 1.0)
    monkeypatch.setattr(policy_node, "time", clock)
    monkeypatch.setattr(SimLoop, "world_pauses", False)
    with contextlib.ExitStack() as stack:
        duck = Duck(stack, profile, use_sim_time="false")
        duck.until(lambda: duck.policy.supervisor.state is State.RUNNING)
        yield duck


def test_slow_chores_are_a_stall_and_no_silence_of_the_sensors(real_time_duck):
    duck, supervisor = real_time_duck, real_time_duck.policy.supervisor
    for _ in range(3):
        duck.now_ns += 45_000_000
        duck.policy.decide(duck.edge)
    duck.until(lambda: supervisor.phase is not Phase.RUNNING)
    assert supervisor.phase is Phase.CROUCHING
    assert "did not run for 135 ms" in supervisor.stopping_for


def test_reads_that_fail_are_still_a_silence_of_the_sensors(real_time_duck, monkeypatch):
    duck, from_ns = real_time_duck, real_time_duck.now_ns
    monkeypatch.setattr(duck.loop.plant, "read", lambda _due_ns: None)
    monkeypatch.setattr(duck.loop.guard, "note_lost_read", lambda _now_ns: None)
    duck.until(lambda: duck.loop.guard.fault)
    assert "no joint and IMU data" in duck.loop.guard.fault
    assert duck.now_ns - from_ns <= 120_000_000


def test_no_stream_is_built_until_something_subscribes(duck, monkeypatch):
    built = []
    for name in ("sample_bytes", "imu_bytes", "targets_bytes", "command_to_publish"):
        build = getattr(cdr, name)
        monkeypatch.setattr(cdr, name, lambda *a, n=name, b=build: built.append(n) or b(*a))
    later = duck.loop.samples + 60
    duck.until(lambda: duck.loop.samples == later)
    assert built == []
    duck.runtime.node.create_subscription(JointState, "joint_states", lambda _: None, 1)
    duck.until(lambda: len(built) > 5)
    assert set(built) == {"sample_bytes"}
