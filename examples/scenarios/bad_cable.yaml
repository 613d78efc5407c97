format_version: 1
name: a bad cable, and then an overload
robot: hd1910
seconds: 5
commands:
  - {at_s: 0, twist: [0.2, 0, 0]}
disturbances:
  - {at_s: 0.5, fault: corrupt left_knee 0.05}
  - {at_s: 2.5, fault: overload left_ankle}
expect:
  outcome: stopped
  state: fault
  distance_m: {min: 0.25}
