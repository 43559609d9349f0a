"""Gates: has a student mastered something, and by what margin?"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike


def mean_margin(samples: ArrayLike, confidence: float) -> float:
    """How far below the sample mean the one-sided bound of this confidence lies (Student's t)."""
    from scipy.special import stdtrit  # slow to import, and the viewer never needs it

    values = np.asarray(samples, float)
    if len(values) < 2:
        return 0.0
    quantile = float(stdtrit(len(values) - 1, confidence))
    return quantile * float(values.std(ddof=1)) / math.sqrt(len(values))


@dataclass(frozen=True)
class Verdict:
    mean: float
    bound: float  # the lower confidence bound of the mean
    needed: float

    @property
    def margin(self) -> float:
        return self.bound - self.needed

    @property
    def passed(self) -> bool:
        return self.margin > 0


def judge(samples: ArrayLike, needed: float, confidence: float) -> Verdict:
    """Mastery is a lower bound above `needed`. At a confidence of 0.5 the bound is the mean."""
    mean = float(np.mean(np.asarray(samples, float)))
    return Verdict(mean, mean - mean_margin(samples, confidence), needed)
