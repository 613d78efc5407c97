"""The simulator's servo on a pendulum, compiled, and run over logs from their goals alone."""

import math
from collections.abc import Sequence

import numba
import numpy as np

from microduck_core.joints import Array
from microduck_lab.identify.servo_log import ServoLog
from microduck_lab.series import held_means
from microduck_sim.actuator import PLAY_ARMATURE_KG_M2, PLAY_DAMPING_NM_S, Actuator

_Numbers = tuple[float, ...]
_STEP_S, _FINE_STEP_S = 0.005, 0.0025
_FINE_ABOVE_HZ = 300
_SLACK_RAD = 0.02  # a load that hangs nearer to zero than this may lie anywhere in the gap


class Rollouts:
    """Samples of all the logs, end to end. `weights` make each log count alike, and evenly."""

    def __init__(self, logs: Sequence[ServoLog]) -> None:
        self.logs = list(logs)
        rigs, goals, gains, self.times_s, positions, weights = [], [], [], [], [], []
        for log in logs:
            step_s = _FINE_STEP_S if log.rate_hz > _FINE_ABOVE_HZ else _STEP_S
            kept = slice(None, None, max(int(log.rate_hz * _STEP_S), 1))
            times_s = log.times_s[kept] - log.times_s[0]
            grid_s = log.times_s[0] + step_s * np.arange(int(log.seconds / step_s) + 2)
            resample = held_means if log.goals_are_steps else np.interp
            goals.append(resample(grid_s, log.goal_times_s, log.goals_rad))
            gains.append(log.gains[log.goal_rows_at(grid_s)])
            self.times_s.append(times_s)
            positions.append(log.positions_rad[kept])
            spans_s = np.gradient(times_s) if len(times_s) > 1 else np.ones(1)
            weights.append(spans_s / spans_s.sum() / len(logs))
            load, start = log.load, (log.positions_rad[0], log.start_speed_rad_s)
            sizes = (len(grid_s), len(times_s), step_s)
            rigs.append((*sizes, load.inertia_kg_m2, load.level_torque_nm, log.supply_v, *start))
        self._inputs = (np.array(rigs), *map(np.concatenate, (goals, gains, self.times_s)))
        self.measured_rad, self.weights = np.concatenate(positions), np.concatenate(weights)

    def positions_rad(
        self, actuator: Actuator, backlash_rad: float, offset_rad: float, supply_ohm: float
    ) -> Array:
        *motor, friction = vars(actuator).values()
        servo = tuple(map(float, (*motor, backlash_rad, offset_rad, supply_ohm)))
        positions_rad: Array = _roll(servo, tuple(vars(friction).values()), *self._inputs)
        return positions_rad

    def by_log(self, values: Array) -> list[Array]:
        return np.split(values, np.cumsum([len(times_s) for times_s in self.times_s])[:-1])


@numba.njit(cache=True, error_model="numpy", fastmath={"arcp", "contract"})
def _budget_nm(friction: _Numbers, motor_nm: float, load_nm: float, speed_rad_s: float) -> float:
    """`Friction.budget_nm`, for one servo."""
    base, _, stribeck, stribeck_rad_s, alpha = friction[:5]
    motor, load, motor_slow, load_slow, motor_squared, load_squared = friction[5:]
    budget_nm: float = base + abs(load * load_nm - motor * motor_nm)
    slow_nm = stribeck + abs(load_slow * load_nm - motor_slow * motor_nm)
    if motor_nm * load_nm < 0:
        is_driving = abs(motor_nm) > abs(load_nm)
        slow_nm += load_squared * load_nm**2 if is_driving else motor_squared * motor_nm**2
    if slow_nm and speed_rad_s:
        slow_nm *= math.exp(-(min(abs(speed_rad_s / stribeck_rad_s) ** alpha, 50.0)))
    return float(budget_nm + slow_nm)


@numba.njit(cache=True)
def _less_friction(impulse: float, budget: float) -> float:
    return impulse - min(max(impulse, -budget), budget)


@numba.njit(cache=True, error_model="numpy", fastmath={"arcp", "contract"})
def _roll(
    servo: _Numbers, friction: _Numbers, rigs: Array, goals: Array, gains: Array, times_s: Array
) -> Array:
    """Leapfrog steps of the motor's hinge and the backlash's, with the damping taken mid-step."""
    kt, ohm, armature, duty_per_rad, max_duty, slew_rad_s, delay_s, max_a = servo[:8]
    backlash_rad, offset_rad, supply_ohm = servo[8:]
    positions_rad = np.empty(len(times_s))
    first_step = sample = 0
    for rig in rigs:
        steps, samples, dt, inertia = rig[0], rig[1], rig[2], rig[3]
        level_nm, supply_v, angle, speed = rig[4], rig[5], rig[6], rig[7]
        end_sample, aim, gap_speed = sample + int(samples), angle, 0.0
        gap = -backlash_rad * math.tanh((angle + offset_rad) / _SLACK_RAD) * (level_nm > 0)
        gap_inertia = inertia + PLAY_ARMATURE_KG_M2 + PLAY_DAMPING_NM_S * dt / 2
        for step in range(int(steps) - 1):
            late = max(step - delay_s / dt, 0.0)
            row, share = first_step + int(late), late - int(late)
            goal = goals[row] + share * (goals[row + 1] - goals[row])
            aim = min(max(goal, aim - slew_rad_s * dt), aim + slew_rad_s * dt)
            gain = gains[first_step + step]
            volts = (aim - angle) * gain * duty_per_rad * supply_v
            volts = min(max(volts, kt * speed - ohm * max_a), kt * speed + ohm * max_a)
            volts = min(max(volts, -max_duty * supply_v), max_duty * supply_v)
            # The supply carries the motor's current for the duty's share of the time.
            nm_per_v = kt / (ohm + (volts / supply_v) ** 2 * supply_ohm) * (gain > 0)
            push_nm, emf = volts * nm_per_v, kt * nm_per_v
            load_nm = -level_nm * math.sin(angle + offset_rad)
            budget = _budget_nm(friction, push_nm - emf * speed, load_nm, speed) * dt

            damping = (emf + friction[1]) * dt / 2
            whole_inertia = inertia + armature + damping
            impulse = (whole_inertia - 2 * damping) * speed + inertia * gap_speed
            impulse += (push_nm + load_nm) * dt
            gap_impulse = inertia * speed + (gap_inertia - PLAY_DAMPING_NM_S * dt) * gap_speed
            gap_impulse += load_nm * dt
            coupling = inertia / gap_inertia
            speed = _less_friction(impulse - coupling * gap_impulse, budget)
            speed /= whole_inertia - coupling * inertia
            gap_speed = (gap_impulse - inertia * speed) / gap_inertia
            free_gap = gap + gap_speed * dt
            if abs(free_gap) > backlash_rad:  # the teeth meet
                gap_speed = (math.copysign(backlash_rad, free_gap) - gap) / dt
                speed = _less_friction(impulse - inertia * gap_speed, budget) / whole_inertia
            gap += gap_speed * dt

            is_last = step == steps - 2
            while sample < end_sample and (times_s[sample] < (step + 1) * dt or is_last):
                positions_rad[sample] = angle + (speed + gap_speed) * (times_s[sample] - step * dt)
                sample += 1
            angle += (speed + gap_speed) * dt
        first_step += int(steps)
    return positions_rad
