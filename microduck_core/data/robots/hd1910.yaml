# A replica with Feetech HD1910 servos. XL330 gains do not carry over to them.
format_version: 1

servo:
  model: hd1910
  walking_gain: 5  # what most replicas walk with
  holding_gain: 16  # the simulated robot stands at this gain without a policy
  soft_gain: 1
  derivative_gain: 20
  velocity_step_rad_s: 0.0767  # 0.732 rpm
  torque_nm_per_a: 0.61  # Feetech's fit
  delay_s: 0.002  # Feetech's fit

bus:
  port: /dev/ttyUSB0

# The signs of kissqy/Microduck-kissqy. Replicas differ, so run `microduck calibrate`.
joints:
  left_hip_yaw: {id: 20, sign: 1, zero: 2048, offset: 0}
  left_hip_roll: {id: 21, sign: -1, zero: 2048, offset: 0}
  left_hip_pitch: {id: 22, sign: -1, zero: 2048, offset: 0}
  left_knee: {id: 23, sign: -1, zero: 2048, offset: 0}
  left_ankle: {id: 24, sign: -1, zero: 2048, offset: 0}
  neck_pitch: {id: 30, sign: 1, zero: 2048, offset: 0}
  head_pitch: {id: 31, sign: 1, zero: 2048, offset: 0}
  head_yaw: {id: 32, sign: -1, zero: 2048, offset: 0}
  head_roll: {id: 33, sign: 1, zero: 2048, offset: 0}
  right_hip_yaw: {id: 10, sign: 1, zero: 2048, offset: 0}
  right_hip_roll: {id: 11, sign: -1, zero: 2048, offset: 0}
  right_hip_pitch: {id: 12, sign: -1, zero: 2048, offset: 0}
  right_knee: {id: 13, sign: -1, zero: 2048, offset: 0}
  right_ankle: {id: 14, sign: -1, zero: 2048, offset: 0}
  mouth: {id: 34, sign: -1, zero: 2048, offset: 0}

simulation:
  actuator: hd1910

provenance:
  servo.holding_gain: estimated
  servo.velocity_step_rad_s: derived
  servo.torque_nm_per_a: measured
  servo.delay_s: measured
  simulation.actuator: measured
