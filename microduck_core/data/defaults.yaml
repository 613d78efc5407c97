# Every profile is laid over these values. docs/configuration.md explains each key.
format_version: 1
body: microduck

servo:
  counts_per_turn: 4096

limits:
  fall_tilt_deg: 60
  fall_confirm_s: 0.04
  enable_tilt_deg: 30
  seated_knee_deg: 60
  ramp_s: 2.0
  come_to_stand_s: 1.5
  velocity_command_age_s: 0.5
  imu_age_s: 0.04
  sample_silence_s: 0.12
  command_silence_s: 0.1
  max_delay_s: 0.2
  rest_gyro_rad_s: 1.0
  rest_confirm_s: 0.2
  rest_timeout_s: 1.5

# The figures that pollen-robotics/microduck_rl trains with.
simulation:
  supply_v: 7.4
  backlash_deg: 1.0
  delay_s: 0.0225
  velocity_lag_s: 0.02
  noise:
    gyro_rad_s: 0.03
    tilt_rad: 0.01
    position_rad: 0.001
    velocity_rad_s: 0.25

provenance:
  servo.counts_per_turn: derived
  simulation.backlash_deg: estimated
  simulation.delay_s: estimated
  simulation.velocity_lag_s: estimated
