"""Seeded runs of an imagined program, as folded stacks, for measuring the regression gate."""
import math
import random

FUNCTIONS = 40


class Program:
    """40 functions under main, each with 1.3% to 3.7% of the cost."""

    def __init__(self, seed, samples=20000, shared_drift=0.04, own_drift=0.0):
        self.random = random.Random(seed)
        sizes = [self.random.uniform(1, 2.8) for _ in range(FUNCTIONS)]
        self.costs = [samples * size / sum(sizes) for size in sizes]
        self.shared_drift, self.own_drift = shared_drift, own_drift

    def run(self, slowed=None, factor=1.3):
        """One run, in which the function with the index `slowed` costs `factor` times as much."""
        speed = self.random.lognormvariate(0, self.shared_drift)
        lines = []
        for index, cost in enumerate(self.costs):
            cost *= speed * self.random.lognormvariate(0, self.own_drift)
            cost *= factor if index == slowed else 1
            count = max(round(self.random.gauss(cost, math.sqrt(cost))), 0)
            lines.append(f"app;main;f{index} {count}\n")
        return "".join(lines)
