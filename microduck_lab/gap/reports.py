"""The sweep's and the comparison's results, as tables and pages."""

import numpy as np

from microduck_core.config.documents import Document
from microduck_core.robot.joints import POLICY_JOINTS
from microduck_lab import html_report
from microduck_lab.gap.figures import PER_JOINT
from microduck_lab.gap.response import LEAST_COHERENCE, Response

_LABELS = {
    "tracking_error_rad": ("tracking error, mrad", 1000),
    "command_spread_rad": ("command spread, mrad", 1000),
    "tilt_spread_rad": ("tilt spread, mrad", 1000),
    "step_rate_hz": ("steps a second", 1),
    "delay_s": ("delay from write to motion, ms", 1000),
}
_COLOURS = (html_report.MEASURED, html_report.OTHER, html_report.FITTED, "#009e73", "#cc79a7")


SCATTER = "Friction scatters one joint's delay by about 10 ms. The median is the better figure."


def response_rows(found: dict[str, Response]) -> list[list[str]]:
    rows = [["joint", "delay, ms", "bandwidth, Hz", "coherence"]]
    for joint, each in found.items():
        cells = ["unknown"] * 2
        if each.delay_s is not None:
            cells = [f"{each.delay_s * 1000:.1f}", f"{each.bandwidth_hz:.1f}"]
        rows.append([joint, *cells, f"{each.coherence.mean():.2f}"])
    if len(known := [each[3:] for each in found.values() if each.delay_s is not None]) > 2:
        delay_s, bandwidth_hz = np.median(np.array(known, float), axis=0)
        rows.append(["median", f"{delay_s * 1000:.1f}", f"{bandwidth_hz:.1f}", ""])
    return rows


def noise_rows(noise: dict[str, float]) -> list[list[str]]:
    return [["sensor noise", "standard deviation", "as simulation.noise"]] + [
        [key, f"{value:.2g}", f"{value * 3**0.5:.2g}"] for key, value in noise.items()
    ]


def response_html(name: str, found: dict[str, Response], noise: dict[str, float]) -> str:
    report = html_report.Report(f"Joint responses in {name}")
    report.table(response_rows(found))
    report.paragraph(
        f"{SCATTER} Hollow points have a coherence under {LEAST_COHERENCE}, and are not fitted."
    )
    ratios = np.array([each.ratios for each in found.values()])
    for label, rows in (
        ("gain, dB", 20 * np.log10(np.abs(ratios) + 1e-9)),
        ("phase, degrees", np.degrees(np.unwrap(np.angle(ratios)))),
    ):
        figure, axes = html_report.panels(list(found), 5, "frequency, Hz", label)
        for panel, each, row in zip(axes, found.values(), rows, strict=True):
            faces = np.where(each.coherence >= LEAST_COHERENCE, html_report.FITTED, "#ffffff")
            panel.scatter(each.frequencies_hz, row, 14, faces, edgecolors=html_report.FITTED)
            if panel is not axes[0]:
                panel.sharey(axes[0])
        axes[0].autoscale()
        report.plot(figure, f"The {label} of each joint's position against its target")
    report.table(noise_rows(noise))
    return report.html()


def _columns(result: Document) -> list[tuple[str, Document]]:
    return [
        ("recorded", result["recorded"]),
        *((each["fit"], each) for each in result["simulated"]),
    ]


def gap_rows(result: Document) -> list[list[str]]:
    columns = _columns(result)
    rows = [["", *(name for name, _ in columns)]]
    rows.append(["seconds", *(f"{each['seconds']:.1f}" for _, each in columns)])
    for key, (label, scale) in _LABELS.items():
        rows.append([label])
        for _, each in columns:
            value = np.mean(list(each[key].values())) if key in PER_JOINT else each[key]
            rows[-1].append(
                f"{value * scale:.1f}" + (f" ({each['gap'][key]:.0%})" if "gap" in each else "")
            )
    return [
        *rows,
        ["mean gap", "", *(f"{each['gap']['mean']:.1%}" for each in result["simulated"])],
    ]


def joint_rows(result: Document, key: str) -> list[list[str]]:
    columns = _columns(result)
    return [[_LABELS[key][0], *(name for name, _ in columns)]] + [
        [joint, *(f"{each[key][joint] * 1000:.0f}" for _, each in columns)]
        for joint in POLICY_JOINTS
    ]


def endings(result: Document) -> list[str]:
    return [
        f"{name} ended in {each['ending']}" for name, each in _columns(result) if each["ending"]
    ]


def gap_html(name: str, result: Document) -> str:
    report, columns = html_report.Report(f"{name} against the simulator"), _columns(result)
    report.table(gap_rows(result))
    report.paragraph("In brackets is the gap, as a share of the larger figure.")
    report.points("Stops", endings(result))
    for key in PER_JOINT:
        figure, (panel,) = html_report.panels([""], 1, "", _LABELS[key][0])
        for place, (label, each) in enumerate(columns):
            lefts = np.arange(len(POLICY_JOINTS)) + (place + 0.5) * 0.8 / len(columns) - 0.4
            heights = [each[key][joint] * 1000 for joint in POLICY_JOINTS]
            colour = _COLOURS[place % len(_COLOURS)]
            panel.bar(lefts, heights, 0.8 / len(columns), color=colour, label=f" {label}")
        panel.set_xticks(
            range(len(POLICY_JOINTS)), [j.replace("_", "\n", 1) for j in POLICY_JOINTS]
        )
        html_report.add_legend(figure)
        report.plot(figure, f"The {_LABELS[key][0]} of each joint")
        report.table(joint_rows(result, key))
    return report.html()
