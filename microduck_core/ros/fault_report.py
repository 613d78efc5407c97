"""How a fault of the supervisor's travels to the plant, which latches it."""

from diagnostic_msgs.msg import DiagnosticStatus, KeyValue

from microduck_core.plant.types import FaultReport

TOPIC = "fault_report"
_LONGEST_TEXT = 500


def to_message(report: FaultReport) -> DiagnosticStatus:
    values = {"is_fall": int(report.is_fall), "epoch": report.epoch, "resets": report.resets}
    return DiagnosticStatus(
        level=DiagnosticStatus.ERROR,
        name="supervisor",
        message=report.text,
        values=[KeyValue(key=key, value=str(value)) for key, value in values.items()],
    )


def from_message(message: DiagnosticStatus) -> FaultReport:
    """Raises ValueError unless it has a text, and the epoch and resets of plant_status."""
    values = {pair.key: pair.value for pair in message.values}
    if not (message.message and {"epoch", "resets"} <= values.keys()):
        raise ValueError("it needs a message, and the epoch and resets of plant_status")
    text, is_fall = message.message[:_LONGEST_TEXT], values.get("is_fall") == "1"
    return FaultReport(text, is_fall, int(values["epoch"]), int(values["resets"]))
