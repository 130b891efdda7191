"""The SNR benchmark: a plan is a list of independent units, whose outcomes merge into rows.

dataset = Dataset.from_survey(survey)
rows = benchmark(dataset, Plan.parse(methods="auto,iscpo", snr="-5,-10"))
"""

from .dataset import Dataset
from .plan import Condition, Plan, Unit
from .report import merge, to_csv
from .runner import benchmark
from .units import Outcome, run_unit

__all__ = [
    "Condition",
    "Dataset",
    "Outcome",
    "Plan",
    "Unit",
    "benchmark",
    "merge",
    "run_unit",
    "to_csv",
]
