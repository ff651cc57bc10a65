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

    def line(self, database):
        ratio = self.measured / self.against
        target = f"≥ {self.at_least:g}×" if self.at_least else f"≤ {self.at_most:g}×"
        met = "yes" if self.at_least <= ratio <= self.at_most else "NO"
        figures = [
            f"{value:,.{int(value < 100)}f} {self.unit}" for value in (self.measured, self.against)
        ]
        return f"| {' | '.join([database, self.work, *figures, f'{ratio:.2f}×', target, met])} |"
