format_version: 1
body: microduck
calibrated: false
servo: {counts_per_turn: 4096, derivative_gain: 0, delay_s: 0.004, model: xl330, walking_gain: 200,
  holding_gain: 800, soft_gain: 50, velocity_step_rad_s: 0.023981, torque_nm_per_a: 0.366}
bus: {baud: 1000000, read_timeout_s: 0.014, write_delay_s: 0.001, fast_read: true,
  watchdog_s: 0, goal_format: position_time_speed, port: /dev/ttyUSB1}
imu:
  source: bus
  id: 200
  board: kit
  device: /dev/i2c-1
  address: 0
  mount: [0.7071068, 0.0, 0.7071068, 0.0]
  gyro_bias_rad_s: [0.0, 0.0, 0.0]
  max_jump_deg: 8
  frozen_s: 0.5
limits: {fall_tilt_deg: 55, fall_confirm_s: 0.04, topple_tilt_deg: 26, topple_lookahead_s: 0.3,
  topple_confirm_s: 0.04, guard_fall_s: 0.08, move_tilt_s: 3.0, saturation_s: 0.12,
  action_rad: 3.0, stall_current_a: 0.9, stall_motion_deg: 1.5, enable_tilt_deg: 30,
  seated_knee_deg: 60, ramp_s: 2.0, come_to_stand_s: 1.5, velocity_command_age_s: 0.5,
  imu_age_s: 0.04, lost_reads: 4, sample_silence_s: 0.1, command_silence_s: 0.1, max_delay_s: 0.2,
  rest_gyro_rad_s: 1.0, rest_confirm_s: 0.2, rest_timeout_s: 1.5, servo_warn_c: 58,
  servo_stop_c: 65, heat_confirm_s: 1.0, battery_warn_v: 6.8, battery_stop_v: 6.6,
  battery_confirm_s: 2.5, bench_supply_below_v: 6.2}
simulation:
  supply_v: 7.9
  backlash_deg: 1.0
  mass_scale: 1.0
  delay_s: 0.0225
  jitter_s: 0
  velocity_lag_s: 0.02
  noise: {gyro_rad_s: 0.03, tilt_rad: 0.01, position_rad: 0.001, velocity_rad_s: 0.25}
  battery: {capacity_ah: 2.2, resistance_ohm: 0.07}
  heat: {ambient_c: 25, capacity_j_per_k: 12, resistance_k_per_w: 25}
  actuator: xl330
joints:
  left_hip_yaw: {id: 20, sign: 1, zero: 2048, offset: 0}
  left_hip_roll: {id: 21, sign: 1, zero: 2048, offset: 0}
  left_hip_pitch: {id: 22, sign: 1, zero: 2048, offset: 0}
  left_knee: {id: 23, sign: 1, zero: 2011, offset: -512}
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
