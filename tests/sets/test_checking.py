import hashlib
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

from lsq_teach.checks import problem_set
from lsq_teach.checks.stream import Stream


@pytest.fixture
def ps():
    return problem_set("ps3", "ab123")


def line(ps):
    spring = ps.data.spring
    return np.polyfit(spring.x, spring.y, 1, w=1 / spring.sigma)[::-1]


def test_any_container_will_do(ps):
    theta = line(ps)
    for form in theta, list(theta), tuple(theta), theta[:, None], pd.Series(theta), theta.round(2):
        assert ps.check("spring_theta", form).state == "right"
    pivot = np.average(ps.data.spring.x, weights=ps.data.spring.sigma**-2)
    for form in pivot, np.float32(pivot), [pivot], np.array(pivot), Fraction(pivot):
        assert ps.check("pivot", form).state == "right"


@pytest.mark.parametrize(
    ("value", "message"),
    [([1, np.nan], "NaN"), (3.0, "Expected 2 numbers, but got one"), ("1, 2", "without quotes")],
)
def test_the_wrong_kind_of_answer_is_explained(ps, value, message):
    verdict = ps.check("spring_theta", value)
    assert verdict.state == "not yet right" and message in verdict.message


def test_near_misses_are_explained(ps):
    theta = line(ps)
    assert "position 1," in ps.check("spring_theta", theta * [1, 2]).message
    assert ps.check("spring_theta", (theta[:1], theta[1])).state == "right"


def test_rounding_is_blamed_only_when_it_gives_the_answer(ps):
    theta = line(ps)
    for rounded in theta.round(), [theta[0], round(theta[1])], [round(theta[0], -1), theta[1]]:
        assert "rounded too far" in ps.check("spring_theta", rounded).message
    for near in theta + 0.02, (theta + 0.02).round(2), theta.round() + 1, [0, 0]:
        verdict = ps.check("spring_theta", near)
        assert verdict.state == "not yet right" and "round" not in verdict.message


def band(x, U):
    A = np.vander(x, len(U), increasing=True)
    return np.sqrt(np.diag(A @ U @ A.T))


def test_a_function_that_rounds_is_told_so(ps):
    assert "rounds" in ps.check("error_band", lambda x, U: band(x, U).round(2)).message
    assert "round" not in ps.check("error_band", lambda x, U: band(x, U) * 1.0002).message


def test_a_function_with_no_return_is_told_so_unless_it_is_blank(ps):
    def blank(x, U):
        """As it is handed out."""

    def forgetful(x, U):
        band(x, U)

    assert ps.check("error_band", blank).state == "not attempted"
    for function in forgetful, lambda x, U: print(band(x, U)):
        verdict = ps.check("error_band", function)
        assert verdict.state == "not yet right" and "return statement" in verdict.message


def test_an_exception_is_shown_with_its_line(ps):
    def error_band(x, U):
        return np.linalg.solve(U, np.ones(50))

    message = ps.check("error_band", error_band).message
    assert "ValueError" in message and "return np.linalg.solve(U, np.ones(50))" in message


def test_changing_the_data_does_not_change_what_is_right(ps):
    theta = line(ps)
    ps.data.spring.y[:] += 50
    assert ps.check("spring_theta", theta).state == "right"
    assert ps.check("spring_theta", line(ps)).state == "not yet right"


def test_each_hint_is_shown_under_those_before(ps):
    first, second, *_ = hints = ps.questions["pivot"].hints
    shown = [repr(ps.hint("pivot")) for _ in range(4)]
    assert first in shown[0] and second not in shown[0]
    assert first in shown[1] and second in shown[1]
    assert second not in repr(ps.hint("pivot", 1))
    assert ps.hint("pivot")._repr_html_().count("<div") == len(hints)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("ab123", " AB123\t"),
        ("Zoë", "ZOE\u0308"),
        ("Σοφία", "σοφία"),
        ("学生１", "学生1"),
        (42, "42"),
    ],
)
def test_ways_to_write_one_id(one, other):
    first, second, third = (problem_set("ps3", name).data.spring.y for name in (one, other, "x"))
    assert first.tolist() == second.tolist() != third.tolist()


def test_the_stream_is_shake_256():
    word = int.from_bytes(hashlib.shake_256(b"ps1\nab123\nnoise").digest(4))
    assert Stream("ps1", "AB123").uniform("noise", 3)[0] == (word + 0.5) / 2**32


@pytest.mark.parametrize("student_id", ["", "  ", None, 1.5])
def test_an_unusable_id_is_refused(student_id):
    with pytest.raises(ValueError, match="student_id"):
        problem_set("ps1", student_id)
