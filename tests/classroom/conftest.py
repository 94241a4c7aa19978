import re

import pytest
from handing_in import LINE, PIVOT

from lsq_teach.classroom import grading, marking, sandbox
from lsq_teach.classroom.result import Result


@pytest.fixture
def unrun(monkeypatch):
    """Judge notebooks by their text, for tests of what happens around the running.

    It gives the list of the ids that it has judged.
    """
    judged = []

    def run(self, sandbox):
        self.text = "\n".join(self.program.values())

    def judge(self):
        judged.append(re.search(r"""student_id = ["'](.*?)["']""", self.text)[1])
        right = {"spring_theta": LINE in self.text, "pivot": PIVOT in self.text}
        states = {n: "right" if right.get(n) else "not attempted" for n in self.names}
        verdicts = {n: {"state": s, "message": "", "mistake": None} for n, s in states.items()}
        return Result(student_id=judged[-1], verdicts=verdicts)

    monkeypatch.setattr(marking.Marking, "run", run)
    monkeypatch.setattr(marking.Marking, "judge", judge)
    unconfined = sandbox.Limits(1, 1, confined=False)
    monkeypatch.setattr(grading, "Sandbox", lambda _, private: sandbox.Sandbox(unconfined, private))
    return judged
