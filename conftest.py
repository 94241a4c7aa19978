import matplotlib
import matplotlib.pyplot as plt
from hypothesis import settings

matplotlib.use("agg")
settings.register_profile("quick", derandomize=True, max_examples=25, deadline=None, database=None)
settings.load_profile("quick")


def pytest_collectstart(collector):
    if hasattr(collector, "skip_compare"):  # nbval: the plain text beside it holds the numbers
        collector.skip_compare += ("text/html",)


def pytest_runtest_teardown():
    plt.close("all")
