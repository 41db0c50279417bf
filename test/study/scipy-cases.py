"""Writes the expected values of statistics.test.ts: python scipy-cases.py > scipy-cases.json"""

import json
import math

import numpy
import scipy
from scipy import stats


def wilson(count, of):
    return list(stats.binomtest(count, of).proportion_ci(method="wilson"))


def newcombe(both, wins, losses, neither):
    """SciPy has no interval for paired proportions, so this joins its two Wilson intervals."""
    n = both + wins + losses + neither
    a, b = (both + wins) / n, (both + losses) / n
    (low_a, high_a), (low_b, high_b) = wilson(both + wins, n), wilson(both + losses, n)
    cross = both * neither - wins * losses
    margins = (both + wins) * (losses + neither) * (both + losses) * (wins + neither)
    phi = 0 if margins == 0 else (max(cross - n / 2, 0) if cross > 0 else cross) / math.sqrt(margins)
    down = math.sqrt((a - low_a) ** 2 - 2 * phi * (a - low_a) * (high_b - b) + (high_b - b) ** 2)
    up = math.sqrt((high_a - a) ** 2 - 2 * phi * (high_a - a) * (b - low_b) + (b - low_b) ** 2)
    return [a - b - down, a - b + up]


def table(*cells):
    discordant = cells[1] + cells[2]
    p = stats.binomtest(cells[1], discordant).pvalue if discordant else None
    return {"cells": cells, "p": p, "ci": newcombe(*cells)}


def paired(first, second, repeats=1):
    test = stats.ttest_rel(numpy.tile(first, repeats), numpy.tile(second, repeats))
    ci = list(test.confidence_interval())
    return {"first": first, "second": second, "repeats": repeats, "t": test.statistic, "p": test.pvalue, "ci": ci}


rates = [(0, 1), (1, 1), (1, 2), (0, 20), (20, 20), (8, 15), (160, 202), (3, 100000), (79208, 100000)]
tables = [
    (0, 1, 0, 0), (1, 0, 0, 0), (5, 0, 0, 3), (0, 0, 6, 0), (2, 3, 3, 2), (0, 4, 5, 0), (154, 6, 1, 41),
    (36, 12, 2, 0), (10, 60, 3, 10), (70000, 4900, 5100, 20000), (0, 50400, 49600, 0), (100, 1400, 700, 100),
]
samples = [
    ([0.5, 0.7], [0.4, 0.3]),
    ([0.1, 0.9, 0.3], [0.2, 0.8, 0.9]),
    ([0.25, 0.75], [0.75, 0.25]),
    ([1, 0, 1, 1, 0], [2 / 3, 1 / 3, 1, 1 / 3, 0]),
    ([6.9, 0.001, 0.69, 0.2], [0.001, 0.001, 0.7, 0.1]),
    ([0.51, 0.52, 0.53, 0.54], [0.1, 0.12, 0.11, 0.13]),
    ([0.3, 0.6, 0.2, 0.9], [0.5, 0.3, 0.35, 0.845], 25000),
]
print(json.dumps({
    "scipy": scipy.__version__,
    "rates": [{"count": count, "of": of, "ci": wilson(count, of)} for count, of in rates],
    "tables": [table(*cells) for cells in tables],
    "samples": [paired(*sample) for sample in samples],
}))
