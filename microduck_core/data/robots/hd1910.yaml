# A replica with Feetech HD1910 servos. XL330 gains do not carry over to them.
format_version: 1

servo:
  model: hd1910
  walking_gain: 5  # what most replicas walk with
  holding_gain: 16  # the simulated robot stands at this gain without a policy
  soft_gain: 1
  velocity_step_rad_s: 0.0767  # 0.732 rpm

simulation:
  actuator: hd1910

provenance:
  servo.holding_gain: estimated
  servo.velocity_step_rad_s: derived
  simulation.actuator: measured
