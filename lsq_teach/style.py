"""How the course's figures look. Each colour has one meaning throughout (Okabe–Ito palette)."""

from typing import Any

DATA = "#222222"  # measurements
FIT = "#0072B2"  # the least-squares fit, and whatever comes from it
RIVAL = "#D55E00"  # another method or model, set against the fit
THIRD = "#B8569A"  # a third one
TRUTH = "#00805E"  # the true value, or what theory predicts
SIMULATED = "#9CCDEB"  # simulated experiments
MARK = "#E69F00"  # what to look at: a tail area, a chosen point
GUIDE = "#777777"  # reference lines

METHOD = {"ls": FIT, "mls": RIVAL, "ml": THIRD}

RC: Any = {
    "figure.figsize": (7.5, 3.6),
    "figure.dpi": 100,
    "figure.facecolor": "white",  # figures keep their own background under a dark theme
    "figure.constrained_layout.use": True,
    "figure.constrained_layout.w_pad": 0.08,
    "figure.constrained_layout.h_pad": 0.06,
    "font.size": 13,
    "axes.titlesize": 13,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": f"cycler(color={[FIT, RIVAL, THIRD, TRUTH, MARK, GUIDE]})",
    "legend.fontsize": 12,
    "legend.frameon": False,
    "lines.linewidth": 2,
    "xtick.labelsize": 12,
    "ytick.labelsize": 12,
}
