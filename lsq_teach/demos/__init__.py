"""The live demos, in the order of the course. Each call returns a new widget.

End a notebook cell with one, such as ``lsq.demos.move_points()``. To write your own, see `Demo`.
"""

from .binned_data import BinnedFits, NormalisationBias
from .combining import CorrelatedAverage, TwoRulers
from .demo import live
from .goodness_of_fit import MovePoints, RepeatExperiment
from .likelihood import CorrelatedErrors, FitByHand
from .linear_problem import ContourCoverage, NonlinearContour, OnePoint
from .polynomials import PolynomialDegree, ShiftOrigin
from .real_analyses import PeakOnBackground

fit_by_hand = live(FitByHand)
correlated_errors = live(CorrelatedErrors)
one_point = live(OnePoint)
contour_coverage = live(ContourCoverage)
nonlinear_contour = live(NonlinearContour)
polynomial_degree = live(PolynomialDegree)
shift_origin = live(ShiftOrigin)
move_points = live(MovePoints)
repeat_experiment = live(RepeatExperiment)
binned_fits = live(BinnedFits)
normalisation_bias = live(NormalisationBias)
correlated_average = live(CorrelatedAverage)
two_rulers = live(TwoRulers)
peak_on_background = live(PeakOnBackground)

__all__ = [  # noqa: RUF022
    "fit_by_hand",
    "correlated_errors",
    "one_point",
    "contour_coverage",
    "nonlinear_contour",
    "polynomial_degree",
    "shift_origin",
    "move_points",
    "repeat_experiment",
    "binned_fits",
    "normalisation_bias",
    "correlated_average",
    "two_rulers",
    "peak_on_background",
]
