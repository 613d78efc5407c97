"""What a check of the robot found, and what it could not tell."""

from collections.abc import Callable
from dataclasses import dataclass, field


@dataclass
class Findings:
    problems: list[str] = field(default_factory=list)  # each ends with its remedy
    notes: list[str] = field(default_factory=list)
    figures: dict[str, float] = field(default_factory=dict)
    unknown: list[str] = field(default_factory=list)  # what was not checked, and how to check it

    def reworded(self, reword: Callable[[str], str]) -> "Findings":
        problems, notes, unknown = (
            list(map(reword, texts)) for texts in (self.problems, self.notes, self.unknown)
        )
        return Findings(problems, notes, self.figures, unknown)

    def lines(self) -> list[str]:
        lines = [f"{name:<16}{value:g}" for name, value in self.figures.items()]
        lines += [f"note: {note}" for note in self.notes]
        lines += [f"unknown: {each}" for each in self.unknown]
        problems = [f"problem: {problem}" for problem in self.problems]
        return lines + (problems or ["no problems found in what was checked"])
