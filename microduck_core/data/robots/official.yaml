# The official MicroDuck, with Dynamixel XL330-M288 servos.
format_version: 1

servo:
  model: xl330
  walking_gain: 200  # as in the official runtime
  holding_gain: 800  # the simulated robot stands at this gain without a policy
  soft_gain: 50  # as in the official runtime
  velocity_step_rad_s: 0.023981  # 0.229 rpm, from the ROBOTIS e-manual
  torque_nm_per_a: 0.366  # BAM's fit

bus:
  port: /dev/ttyS2  # on the Radxa Zero 3W

# The knees' horns sit 45 degrees round, which a homing offset in the servo takes out.
joints:
  left_hip_yaw: {id: 20, sign: 1, zero: 2048, offset: 0}
  left_hip_roll: {id: 21, sign: 1, zero: 2048, offset: 0}
  left_hip_pitch: {id: 22, sign: 1, zero: 2048, offset: 0}
  left_knee: {id: 23, sign: 1, zero: 2048, offset: -512}
  left_ankle: {id: 24, sign: 1, zero: 2048, offset: 0}
  neck_pitch: {id: 30, sign: 1, zero: 2048, offset: 0}
  head_pitch: {id: 31, sign: 1, zero: 2048, offset: 0}
  head_yaw: {id: 32, sign: 1, zero: 2048, offset: 0}
  head_roll: {id: 33, sign: 1, zero: 2048, offset: 0}
  right_hip_yaw: {id: 10, sign: 1, zero: 2048, offset: 0}
  right_hip_roll: {id: 11, sign: 1, zero: 2048, offset: 0}
  right_hip_pitch: {id: 12, sign: 1, zero: 2048, offset: 0}
  right_knee: {id: 13, sign: 1, zero: 2048, offset: -512}
  right_ankle: {id: 14, sign: 1, zero: 2048, offset: 0}
  mouth: {id: 34, sign: 1, zero: 2048, offset: 0}

simulation:
  actuator: xl330

provenance:
  servo.holding_gain: estimated
  servo.velocity_step_rad_s: derived
  servo.torque_nm_per_a: measured
  simulation.actuator: measured
