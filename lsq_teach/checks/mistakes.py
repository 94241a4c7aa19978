"""Mistakes that can turn up in more than one problem set. A set defines the rest for itself."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Mistake:
    """A known way to go wrong. `advice` says why it is wrong, and never gives the right number."""

    name: str
    advice: str
    section: str = ""  # of the course, such as "3.2"

    def citing(self, section: str) -> "Mistake":
        """The same mistake, for a set in which another section is the one to reread."""
        return replace(self, section=section)

    def __str__(self) -> str:
        reread = f" Reread section {self.section}." if self.section else ""
        return f"{self.name}. {self.advice}{reread}"


def diagnosis(mistakes: list[Mistake]) -> str:
    """What to tell a student whose answer could come from any of these mistakes."""
    return "Likely mistake: " + "\nOr, with the same result: ".join(map(str, mistakes))


ERRORS_IGNORED = Mistake(
    "the errors were ignored",
    "You get this by treating all points alike, but a precise point must count for more.",
    "1.3",
)
WEIGHTS_NOT_SQUARED = Mistake(
    "weights of 1/σ",
    "χ² divides each squared residual by the variance, so a point's weight is 1/σ².",
    "1.3",
)
CORRELATIONS_IGNORED = Mistake(
    "the correlations of the data were ignored",
    "You get this from the diagonal of V alone. The whole matrix must be inverted.",
    "1.4",
)
FACTOR_TWO = Mistake(
    "a factor of 2 between χ² and log L",
    "χ² is −2 log L plus a constant, so a rise of 1 in χ² is a fall of ½ in log L.",
    "1.3",
)
VARIANCE_FOR_ERROR = Mistake(
    "a variance in place of an error",
    "The error is a standard deviation, which is the square root of the variance.",
    "2.3",
)
OTHER_HELD_FIXED = Mistake(
    "the other parameter was held fixed",
    "That is a slice through the ellipse. The error is its full extent, out to the tangent, "
    "because the other parameter is free to compensate.",
    "2.6",
)
ONE_FOR_TWO_PARAMETERS = Mistake(
    "Δχ² = 1 taken as 68% for two parameters",
    "That holds for one parameter at a time. Catching two at once is harder.",
    "2.6",
)
POLYFIT_WEIGHTS = Mistake(
    "weights of 1/σ⁴",
    "σ² was passed where σ is wanted. curve_fit and the library take sigma=σ, np.polyfit takes "
    "w=1/σ, and each squares it for you.",
    "1.3",
)
RESCALED_ERRORS = Mistake(
    "the errors were rescaled by √(χ²/ndf)",
    "Known errors should be taken as they are, whatever the scatter. curve_fit rescales unless "
    'you pass absolute_sigma=True, and polyfit unless you pass cov="unscaled".',
    "3.2",
)
REVERSED = Mistake(
    "the coefficients are in reverse order",
    "Here θⱼ multiplies xʲ, so the constant comes first. np.polyfit puts it last.",
    "3.2",
)
COVARIANCE_DROPPED = Mistake(
    "the covariance of the parameters was dropped",
    "The estimates are correlated, so the variance of a prediction has cross terms such as 2xU₀₁.",
    "3.5",
)
NDF_IS_N = Mistake(
    "ndf = N",
    "Each fitted parameter uses up one degree of freedom.",
    "4.2",
)
CDF_FOR_P = Mistake(
    "the cdf in place of the P-value",
    "The cdf is the chance of a smaller χ². The P-value is the chance of a larger one.",
    "4.3",
)
SCATTER_FOR_ERROR = Mistake(
    "the scatter in place of the error of the mean",
    "The scatter describes one measurement. The mean of N of them is better by √N.",
    "6.1",
)
V_NOT_INVERTED = Mistake(
    "V in place of its inverse",
    "That gives the most weight to the least precise points. χ² has V⁻¹ between the residuals.",
    "1.4",
)
ENTRIES_INVERTED = Mistake(
    "V was inverted entry by entry",
    "In numpy, 1 / V and V**-1 are not the inverse matrix. Use np.linalg.solve or np.linalg.inv.",
    "1.4",
)
SIGMA_ON_DIAGONAL = Mistake(
    "σ on the diagonal of V",
    "The diagonal of a covariance matrix holds the variances, σ².",
    "1.4",
)
SHARED_ERROR_LEFT_OUT = Mistake(
    "a shared error was left out",
    "An error that all the measurements share belongs in every entry of V.",
    "1.4",
)
ERRORS_ADDED = Mistake(
    "errors were added, not variances",
    "Independent errors partly cancel: square them, add, and take the root.",
    "2.3",
)
PREDICTIONS_INDEPENDENT = Mistake(
    "two predictions from one fit were taken as independent",
    "Both come from the same estimates, so they have a covariance too.",
    "3.5",
)
LOWEST_CHI2 = Mistake(
    "the lowest χ² wins",
    "Another parameter can only lower χ²min, even when all that it follows is noise. A lower "
    "χ² does not by itself put a curve closer to the truth.",
    "3.6",
)
PARAMETERS_FOR_DEGREE = Mistake(
    "the number of parameters in place of the degree",
    "The degree is the highest power of x. A straight line has two parameters, and degree 1.",
    "3.6",
)
NDF_IS_N_MINUS_1 = Mistake(
    "ndf = N − 1",
    "That holds for one fitted parameter. Each one uses up a degree of freedom.",
    "4.2",
)
RANGE_IGNORED = Mistake(
    "the pdf was not normalised over the histogram",
    "n counts only the entries inside the histogram, so the pᵢ of its bins must add up to 1.",
    "5.1",
)
