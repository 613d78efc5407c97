# The action path of the official runtime (pollen-robotics/microduck, robotd).
# Edit freely: a later fetch leaves this file alone.
format_version: 1
body: microduck
servo_gains: {xl330: 200}
action_scale: 0.9
low_pass: {enabled: true, legs: 0.7, head: 0.5}
voltage_compensation: {enabled: true, nominal_v: 7.4, min_v: 6.0, max_v: 9.5}
command_smoothing: {enabled: true, weight: 0.2}
imu_median: {enabled: true}
command_ranges:
  body_x_m: [0, 0]
  body_y_m: [0, 0]
  body_yaw_rad: [0, 0]
