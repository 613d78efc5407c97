"""What a fit's user should know, and what to record next."""

from microduck_lab.identify.certainty import is_a_single_step
from microduck_lab.identify.fit import Fit, Split, is_at_a_bound
from microduck_lab.identify.parameters import PARAMETERS, bandwidth_hz
from microduck_sim.bam_file import actuator_from

STANDARD_ERRORS = (
    "A standard error compares parameters: it shows which of them the logs pin down. It is no "
    "bound on the true value, because it leaves out whatever the model lacks."
)
_SAMPLES_PER_CYCLE = 10
_HELD_OUT_RISE = 2
_POOR_FIT_SHARE = 0.2
# The first whose words are in a parameter's name is its advice.
_TO_RECORD = (
    (("command_delay",), "steps and chirps at 200 Hz or more"),
    (("backlash",), "slow reversals around the hanging position, with a load and a high gain"),
    (("q_offset",), "a known load, swung to both sides"),
    (("max_velocity",), "large steps with a light load (a servo may have no such limit)"),
    (("torque_limit", "error_gain"), "a heavy load at a high gain, so that it saturates"),
    (("quad",), "a load near the servo's limit, lifted and lowered slowly"),
    (("stribeck", "alpha"), "very slow lifts and descents, with two or three loads"),
    (("load_friction",), "lifts and descents with a second, different load"),
    (("",), "chirps, and a lift and drop, with a known load and at several gains"),
)


def record_next(fit: Fit) -> list[str]:
    wanted: dict[str, list[str]] = {}
    for name, estimate in fit.estimates.items():
        if estimate.was_asked_for and estimate.provenance != "measured":
            what = next(what for words, what in _TO_RECORD if any(word in name for word in words))
            wanted.setdefault(what, []).append(name)
    return [f"for {', '.join(names)}: {what}" for what, names in wanted.items()]


def warnings_about(fit: Fit, split: Split) -> list[str]:
    logs, servo = split.fitted, actuator_from(fit.document)
    found = list(dict.fromkeys(note for log in logs for note in log.notes))
    if is_a_single_step(logs):
        found.append("a single step response determines neither friction nor inertia")
    bandwidths_hz = [
        bandwidth_hz(servo, log.gain, log.supply_v, log.load.inertia_kg_m2) for log in logs
    ]
    log, fastest_hz = max(zip(logs, bandwidths_hz, strict=True), key=lambda p: p[1] / p[0].rate_hz)
    if log.rate_hz < _SAMPLES_PER_CYCLE * fastest_hz:
        found.append(
            f"sampling at {log.rate_hz:.0f} Hz is too slow for the bandwidth of {fastest_hz:.1f} "
            f"Hz that was found; record at {_SAMPLES_PER_CYCLE * fastest_hz:.0f} Hz or more"
        )
    for name, estimate in fit.estimates.items():
        if estimate.provenance != "assumed" and is_at_a_bound(name, estimate.value):
            low, high = PARAMETERS[name][:2]
            found.append(f"{name} is at an end of its range, {low:g} to {high:g}")
    motion_rad = sum(log.positions_rad.std() for log in logs) / len(logs)
    if fit.mae_rad > _POOR_FIT_SHARE * motion_rad > 0:
        found.append(
            f"the error is {fit.mae_rad / motion_rad:.0%} of the motion; check the load, the gain "
            "and the units"
        )
    if fit.held_out_mae_rad is None:
        found.append("with one log, nothing could be held out to check the fit")
    elif fit.held_out_mae_rad > _HELD_OUT_RISE * fit.mae_rad:
        found.append("the error on held-out logs is over twice the fit's; record more kinds of run")
    return found
