format_version: 1
role: gait
tilt_deg: 0
simulation_only: false
body: microduck
servo_gains: {xl330: 200}
layout: [base_ang_vel, projected_gravity, joint_pos, joint_vel, actions, command,
  head_command, body_command]
joints: [left_hip_yaw, left_hip_roll, left_hip_pitch, left_knee, left_ankle, neck_pitch,
  head_pitch, head_yaw, head_roll, right_hip_yaw, right_hip_roll, right_hip_pitch,
  right_knee, right_ankle]
home_rad: [0.0, -0.0873, -0.4579, -0.0049, 0.453, 0.3491, 0.3491, 0.0, 0.0, 0.0, 0.0873,
  0.4579, 0.0049, -0.453]
action_scale: [0.5, 0.51, 0.52, 0.53, 0.54, 0.55, 0.56, 0.5700000000000001, 0.58,
  0.59, 0.6, 0.61, 0.62, 0.63]
trained_delay_s: [0.01, 0.04]
low_pass: {enabled: true, legs: 0.7, head: 0.5}
voltage_compensation: {enabled: true, nominal_v: 7.4, min_v: 6.0, max_v: 9.5}
command_smoothing: {enabled: true, weight: 0.2}
imu_median: {enabled: true}
command_ranges:
  vx_m_s: [-0.1, 0.25]
  vy_m_s: [-0.3, 0.3]
  wz_rad_s: [-1.0, 1.0]
  neck_pitch_rad: [-1.1, 1.1]
  head_pitch_rad: [-1.1, 1.1]
  head_yaw_rad: [-1.4, 1.4]
  head_roll_rad: [-0.31, 0.31]
  body_x_m: [0, 0]
  body_y_m: [0, 0]
  body_z_m: [-0.005, 0.005]
  body_roll_rad: [-0.05, 0.05]
  body_pitch_rad: [-0.05, 0.05]
  body_yaw_rad: [0, 0]
