import math
from dataclasses import dataclass


@dataclass
class Row:
    work: str
    measured: float
    against: float
    unit: str
    at_least: float = 0
    at_most: float = math.inf

    @property
    def ratio(self):
        return self.measured / self.against

    @property
    def is_met(self):
        return self.at_least <= self.ratio <= self.at_most

    def line(self, database):
        target = f"≥ {self.at_least:g}×" if self.at_least else f"≤ {self.at_most:g}×"
        met = "yes" if self.is_met else "NO"
        figures = [
            f"{value:,.{int(value < 100)}f} {self.unit}" for value in (self.measured, self.against)
        ]
        return (
            f"| {' | '.join([database, self.work, *figures, f'{self.ratio:.2f}×', target, met])} |"
        )
