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
