# The official MicroDuck, with Dynamixel XL330-M288 servos.
format_version: 1

servo:
  model: xl330
  walking_gain: 200  # as in the official runtime
  holding_gain: 800  # the simulated robot stands at this gain without a policy
  soft_gain: 50  # as in the official runtime
  velocity_step_rad_s: 0.023981  # 0.229 rpm, from the ROBOTIS e-manual

simulation:
  actuator: xl330

provenance:
  servo.holding_gain: estimated
  servo.velocity_step_rad_s: derived
  simulation.actuator: measured
