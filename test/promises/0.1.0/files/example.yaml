# A robot profile to copy and edit. Use it with `--robot FILE` or `robot:=FILE`.
format_version: 1
extends: hd1910  # or official, or another file

servo:
  walking_gain: 6

simulation:
  actuator: hd1910_luwu  # or a BAM parameter file, relative to this one
  supply_v: 8.0
  backlash_deg: 0.5

# How each value above is known: measured, derived, estimated or assumed (the default).
provenance:
  simulation.actuator: measured
  simulation.backlash_deg: estimated
