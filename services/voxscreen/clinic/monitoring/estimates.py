"""Shares and waiting times, with 95% intervals.

One patient's assessments resemble each other. The intervals take them to be wholly alike, so that somebody
who records daily cannot make a figure look certain.
"""

import math
from collections import Counter
from collections.abc import Sequence

from pydantic import BaseModel, ConfigDict, Field

Z_95 = 1.96
# With fewer, the interval of a share near a half is wider than 20 points to either side.
FEWEST_PATIENTS = 20


class Estimate(BaseModel):
    model_config = ConfigDict(json_schema_serialization_defaults_required=True)

    count: int = Field(description="Of the assessments, how many it holds for")
    total: int = Field(description="The assessments that it rests on")
    patients: int = Field(description="How many patients those are from")
    value: float | None = Field(None, description=f"Null with fewer than {FEWEST_PATIENTS} patients")
    low: float | None = Field(None, description="The lower end of its 95% interval")
    high: float | None = Field(None, description="The upper end; null for a wait that has no known end")


def _worth(patient_ids: Sequence[str]) -> float:
    """How many independent cases these are worth: Kish's effective sample size."""
    return len(patient_ids) ** 2 / sum(size**2 for size in Counter(patient_ids).values())


def share(cases: Sequence[tuple[str, bool]]) -> Estimate:
    """Each case is a patient's id, and whether it holds. The interval is Wilson's."""
    patient_ids, count = [patient_id for patient_id, _ in cases], sum(holds for _, holds in cases)
    found = Estimate(count=count, total=len(cases), patients=len(set(patient_ids)))
    if found.patients >= FEWEST_PATIENTS:
        value, pull = count / len(cases), Z_95**2 / _worth(patient_ids)
        centre, reach = value + pull / 2, math.sqrt(pull * value * (1 - value) + pull**2 / 4)
        found.value = value
        found.low, found.high = max((centre - reach) / (1 + pull), 0), min((centre + reach) / (1 + pull), 1)
    return found


def median_wait(cases: Sequence[tuple[str, float, bool]]) -> Estimate:
    """Each case is a patient's id, a wait, and whether it has ended.

    Leaving out the waits that go on would flatter, so this is the median of the Kaplan-Meier curve. It is
    null while that has not fallen to a half. The interval holds the times at which it may be at a half.
    """
    patient_ids, count = [case[0] for case in cases], sum(case[2] for case in cases)
    found = Estimate(count=count, total=len(cases), patients=len(set(patient_ids)))
    if found.patients < FEWEST_PATIENTS:
        return found
    waiting, independence = 1.0, _worth(patient_ids) / len(cases)
    for passed, (_, wait, ended) in enumerate(sorted(cases, key=lambda case: (case[1], not case[2]))):
        if not ended:
            continue
        at_risk = len(cases) - passed
        reach = Z_95 * 0.5 / math.sqrt(independence * at_risk / waiting)
        waiting *= 1 - 1 / at_risk
        for name, level in (("low", 0.5 + reach), ("value", 0.5), ("high", 0.5 - reach)):
            if getattr(found, name) is None and round(waiting - level, 9) <= 0:
                setattr(found, name, wait)
    return found
