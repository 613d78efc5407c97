format_version: 1
extends: ./example.yaml
calibrated: true
joints:
  left_hip_yaw: {sign: 1, zero: 2000}
  left_hip_roll: {sign: -1, zero: 2007}
  left_hip_pitch: {sign: 1, zero: 2014}
  left_knee: {sign: -1, zero: 2021}
  left_ankle: {sign: 1, zero: 2028}
  neck_pitch: {sign: -1, zero: 2035}
  head_pitch: {sign: 1, zero: 2042}
  head_yaw: {sign: -1, zero: 2049}
  head_roll: {sign: 1, zero: 2056}
  right_hip_yaw: {sign: -1, zero: 2063}
  right_hip_roll: {sign: 1, zero: 2070}
  right_hip_pitch: {sign: -1, zero: 2077}
  right_knee: {sign: 1, zero: 2084}
  right_ankle: {sign: -1, zero: 2091}
  mouth: {sign: 1, zero: 2098}
imu:
  mount: [0.5, 0.5, 0.5, 0.5]
  gyro_bias_rad_s: [0.001, -0.002, 0.003]
provenance:
  joints.left_hip_yaw.sign: measured
  joints.left_hip_yaw.zero: measured
  joints.left_hip_roll.sign: measured
  joints.left_hip_roll.zero: measured
  joints.left_hip_pitch.sign: measured
  joints.left_hip_pitch.zero: measured
  joints.left_knee.sign: measured
  joints.left_knee.zero: measured
  joints.left_ankle.sign: measured
  joints.left_ankle.zero: measured
  joints.neck_pitch.sign: measured
  joints.neck_pitch.zero: measured
  joints.head_pitch.sign: measured
  joints.head_pitch.zero: measured
  joints.head_yaw.sign: measured
  joints.head_yaw.zero: measured
  joints.head_roll.sign: measured
  joints.head_roll.zero: measured
  joints.right_hip_yaw.sign: measured
  joints.right_hip_yaw.zero: measured
  joints.right_hip_roll.sign: measured
  joints.right_hip_roll.zero: measured
  joints.right_hip_pitch.sign: measured
  joints.right_hip_pitch.zero: measured
  joints.right_knee.sign: measured
  joints.right_knee.zero: measured
  joints.right_ankle.sign: measured
  joints.right_ankle.zero: measured
  joints.mouth.sign: measured
  joints.mouth.zero: measured
  imu.mount: measured
  imu.gyro_bias_rad_s: measured
