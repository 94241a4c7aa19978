"""The data of the course. Each function returns fresh arrays, and names its source and units.

The historical figures were compared with public reprints, not with the original papers.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from .._numerics.inputs import Array


@dataclass(frozen=True)
class Points:
    """Measurements y at known x. `sigma` is None if the source gives no errors."""

    x: Array
    y: Array
    sigma: Array | None
    xlabel: str
    ylabel: str
    source: str


@dataclass(frozen=True)
class PointsWithXErrors:
    """Measurements of both x and y, with the errors `sigma_x` and `sigma`."""

    x: Array
    y: Array
    sigma: Array
    sigma_x: Array
    xlabel: str
    ylabel: str
    source: str


@dataclass(frozen=True)
class Counts:
    """A histogram."""

    counts: Array
    edges: Array
    xlabel: str
    source: str


@dataclass(frozen=True)
class Measurements:
    """Several measurements of one quantity."""

    names: list[str]
    y: Array
    sigma: Array
    label: str
    source: str


@dataclass(frozen=True)
class Combination:
    """Measurements of one quantity by several experiments, with their errors source by source.

    `errors[source]` holds one error for each measurement. `within[source]` is that source's
    correlation between two measurements by the same experiment, and `between[source]` between
    measurements by different experiments.
    """

    names: list[str]
    experiments: list[str]
    y: Array
    errors: dict[str, Array]
    within: dict[str, float]
    between: dict[str, float]
    label: str
    source: str


def _floats(values: ArrayLike) -> Array:
    return np.array(values, dtype=float)


def _lecture(y: list[float]) -> Points:
    sigma = _floats([0.30, 0.20, 0.33, 0.35, 0.40])
    source = "Constructed to give the results printed in the lecture; not its original points"
    return Points(np.arange(1.0, 6), _floats(y), sigma, "x", "y", source)


def lecture() -> Points:
    """Five points, constructed to give the results that the lecture prints. They have no units.

    >>> lecture().y
    array([1.58, 2.25, 3.4 , 3.15, 4.51])
    """
    return _lecture([1.58, 2.25, 3.40, 3.15, 4.51])


def lecture_moved() -> Points:
    """The same x and errors as `lecture`, with y moved so that a constant fits well.

    >>> lecture_moved().y
    array([2.48, 3.09, 2.99, 2.45, 2.77])
    """
    return _lecture([2.48, 3.09, 2.99, 2.45, 2.77])


def galileo() -> Points:
    """How far a ball flies after rolling down a ramp, against its starting height, in punti.

    From Galileo's notebook of about 1608. He gave no errors: σ = 15 punti is an assumption.

    >>> galileo().x
    array([1000.,  828.,  800.,  600.,  300.])
    """
    return Points(
        _floats([1000, 828, 800, 600, 300]),
        _floats([1500, 1340, 1328, 1172, 800]),
        np.full(5, 15.0),
        "height h (punti)",
        "distance d (punti)",
        "Galileo's notebook, about 1608; the error of 15 punti is assumed",
    )


def ptolemy() -> Points:
    """The angle of refraction from air into water against the angle of incidence, in degrees.

    From Ptolemy's *Optics*, about 140. He gave no errors: σ = 0.5° is an assumption.

    >>> ptolemy().y[:3]
    array([ 8. , 15.5, 22.5])
    """
    return Points(
        np.arange(10.0, 90, 10),
        _floats([8, 15.5, 22.5, 29, 35, 40.5, 45.5, 50]),
        np.full(8, 0.5),
        "angle of incidence (degrees)",
        "angle of refraction (degrees)",
        "Ptolemy, Optics, about 140; the error of 0.5 degrees is assumed",
    )


def hubble() -> Points:
    """The velocities (km/s) of 24 galaxies against their distances (Mpc), with no errors.

    From table 1 of E. Hubble, PNAS 15 (1929) 168.

    >>> len(hubble().x), hubble().sigma
    (24, None)
    """
    # fmt: off
    distance = [0.032, 0.034, 0.214, 0.263, 0.275, 0.275, 0.45, 0.5, 0.5, 0.63, 0.8, 0.9,
                0.9, 0.9, 0.9, 1.0, 1.1, 1.1, 1.4, 1.7, 2.0, 2.0, 2.0, 2.0]
    velocity = [170, 290, -130, -70, -185, -220, 200, 290, 270, 200, 300, -30,
                650, 150, 500, 920, 450, 500, 500, 960, 500, 850, 800, 1090]
    # fmt: on
    labels = "distance (Mpc)", "velocity (km/s)"
    source = "E. Hubble, PNAS 15 (1929) 168, table 1"
    return Points(_floats(distance), _floats(velocity), None, *labels, source)


def rutherford_geiger() -> Counts:
    """How many of 2608 intervals of 7.5 s held k = 0, 1, …, 14 alpha particles.

    From E. Rutherford and H. Geiger, Phil. Mag. 20 (1910) 698. The edges lie halfway between
    the integers, and the last bin is open: it holds k ≥ 14.

    >>> int(rutherford_geiger().counts.sum())
    2608
    """
    return Counts(
        _floats([57, 203, 383, 525, 532, 408, 273, 139, 45, 27, 10, 4, 0, 1, 1]),
        np.append(np.arange(15) - 0.5, np.inf),
        "alpha particles in 7.5 s",
        "E. Rutherford and H. Geiger, Phil. Mag. 20 (1910) 698",
    )


def neutron_lifetime(*, beam: bool = False) -> Measurements:
    """The eight measurements of the neutron lifetime, in seconds, that the PDG averages.

    From the Particle Data Group, 2026 (CC BY 4.0). Statistical and systematic errors are added
    in quadrature, taking the upper one where they are asymmetric. `beam=True` appends a ninth,
    made with a neutron beam, that the PDG leaves out of its average.

    >>> neutron_lifetime(beam=True).names[-1]
    'Yue 2013'
    """
    rows = [
        ("Musedinovic 2025", 877.82, 0.30),
        ("Ezhov 2018", 878.3, 1.89),
        ("Pattie 2018", 877.7, 0.81),
        ("Serebrov 2018", 881.5, 0.92),
        ("Arzumanov 2015", 880.2, 1.20),
        ("Steyerl 2012", 882.5, 2.05),
        ("Pichlmaier 2010", 880.7, 1.77),
        ("Serebrov 2005", 878.5, 0.76),
        ("Yue 2013", 887.7, 2.25),
    ]
    names, y, sigma = zip(*(rows if beam else rows[:-1]))
    source = "Particle Data Group 2026, CC BY 4.0"
    return Measurements(list(names), _floats(y), _floats(sigma), "neutron lifetime (s)", source)


def pearson_york() -> PointsWithXErrors:
    """Pearson's ten points with York's weights: the standard test of a line with errors in x and y.

    The points are constructed, and have no units. Each error is 1/√weight.

    >>> pearson_york().sigma_x[-3:].round(2)
    array([0.22, 0.75, 1.  ])
    """
    x = _floats([0, 0.9, 1.8, 2.6, 3.3, 4.4, 5.2, 6.1, 6.5, 7.4])
    y = _floats([5.9, 5.4, 4.4, 4.6, 3.5, 3.7, 2.8, 2.8, 2.4, 1.5])
    weight_x = _floats([1000, 1000, 500, 800, 200, 80, 60, 20, 1.8, 1])
    weight_y = _floats([1, 1.8, 4, 8, 20, 20, 70, 70, 100, 500])
    source = "Pearson's points with York's weights, a constructed standard"
    return PointsWithXErrors(x, y, weight_y**-0.5, weight_x**-0.5, "x", "y", source)


def z_boson() -> Counts:
    """The masses of 10 110 pairs of muons that CMS recorded in 2011, in GeV, around the Z boson.

    From record 545 of the CERN Open Data Portal, by way of CMS's teaching materials (CC BY 4.0).
    The counting into 80 bins of 0.5 GeV is ours.

    >>> int(z_boson().counts.sum())
    10110
    """
    # fmt: off
    counts = [25, 34, 29, 29, 43, 30, 28, 31, 22, 29, 43, 41, 26, 38, 36, 38,
              39, 40, 53, 40, 47, 68, 47, 54, 55, 75, 68, 81, 89, 100, 86, 123,
              138, 172, 199, 278, 306, 414, 525, 648, 715, 766, 777, 717, 564, 490, 328, 254,
              210, 172, 117, 89, 76, 68, 52, 46, 45, 32, 32, 25, 29, 19, 17, 20,
              16, 20, 10, 14, 16, 7, 17, 19, 8, 12, 6, 6, 11, 9, 7, 5]
    # fmt: on
    source = "CMS 2011, CERN Open Data record 545, by way of CMS's teaching materials, CC BY 4.0"
    return Counts(_floats(counts), np.linspace(70, 110, 81), "mass of the muon pair (GeV)", source)


def top_mass() -> Combination:
    """Five measurements of the top quark's mass at the LHC, in GeV, with 19 sources of error.

    From the combination of 2013 by ATLAS and CMS (ATLAS-CONF-2013-102), by way of a public
    transcription. The names of the sources are ours, spelt out from abbreviations.

    >>> top_mass().errors["Statistical"]
    array([0.23, 0.64, 0.27, 0.43, 0.69])
    """
    rows = [  # the source, its five errors, and its correlation within and between experiments
        ("Statistical", [0.23, 0.64, 0.27, 0.43, 0.69], 0.0, 0.0),
        ("In-situ jet scale", [0.72, 0.00, 0.33, 0.00, 0.00], 0.0, 0.0),
        ("Jet scale, uncorrelated", [0.61, 0.73, 0.24, 0.69, 0.69], 1.0, 0.0),
        ("Jet scale, γ and Z", [0.29, 0.31, 0.02, 0.35, 0.35], 1.0, 0.0),
        ("Jet scale, intercalibration", [0.19, 0.39, 0.01, 0.08, 0.08], 1.0, 0.5),
        ("Jet scale, flavour", [0.36, 0.02, 0.11, 0.58, 0.58], 1.0, 0.0),
        ("Jet scale, b jets", [0.08, 0.71, 0.61, 0.76, 0.49], 1.0, 0.5),
        ("Generator", [0.33, 0.48, 0.02, 0.04, 0.19], 1.0, 1.0),
        ("Radiation", [0.45, 0.37, 0.30, 0.58, 0.33], 1.0, 1.0),
        ("Colour reconnection", [0.32, 0.29, 0.54, 0.13, 0.15], 1.0, 1.0),
        ("Underlying event", [0.12, 0.42, 0.15, 0.05, 0.20], 1.0, 1.0),
        ("Parton densities", [0.17, 0.12, 0.07, 0.09, 0.06], 1.0, 1.0),
        ("Jet modelling", [0.23, 0.22, 0.24, 0.18, 0.28], 1.0, 0.0),
        ("b tagging", [0.81, 0.46, 0.12, 0.09, 0.06], 1.0, 0.5),
        ("Leptons", [0.04, 0.12, 0.02, 0.14, 0.00], 1.0, 0.0),
        ("Background, simulated", [0.00, 0.14, 0.13, 0.05, 0.00], 1.0, 1.0),
        ("Background, from data", [0.10, 0.00, 0.00, 0.00, 0.13], 0.0, 0.0),
        ("Method", [0.13, 0.07, 0.06, 0.40, 0.13], 0.0, 0.0),
        ("Pile-up", [0.03, 0.01, 0.07, 0.11, 0.06], 1.0, 1.0),
    ]
    experiments = ["ATLAS", "ATLAS", "CMS", "CMS", "CMS"]
    channels = ["lepton + jets", "two leptons", "lepton + jets", "two leptons", "all jets"]
    return Combination(
        names=[f"{experiment}, {channel}" for experiment, channel in zip(experiments, channels)],
        experiments=experiments,
        y=_floats([172.31, 173.09, 173.49, 172.50, 173.49]),
        errors={name: _floats(errors) for name, errors, _, _ in rows},
        within={name: within for name, _, within, _ in rows},
        between={name: between for name, _, _, between in rows},
        label="mass of the top quark (GeV)",
        source="ATLAS and CMS, ATLAS-CONF-2013-102",
    )
