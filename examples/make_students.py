"""Write students.csv beside this script. The students are made up: every value is drawn at random.

Passing depends on hours of study, attendance, earlier failures and tutoring, and not on the other columns.
"""

import csv
from pathlib import Path

import numpy as np

N_STUDENTS = 400


def students() -> dict[str, list[object]]:
    random = np.random.default_rng(0)
    hours = random.gamma(4, 2, N_STUDENTS).round(1)
    attendance = (100 * random.beta(8, 2, N_STUDENTS)).round()
    failures = random.choice(4, N_STUDENTS, p=[0.65, 0.2, 0.1, 0.05])
    tutored = random.random(N_STUDENTS) < 0.3
    merit = 0.6 * (np.minimum(hours, 12) - 6) + 0.14 * (attendance - 77) - 1.4 * failures + 1.5 * tutored
    sleep = random.normal(7.2, 1, N_STUDENTS).round(1)
    return {
        "student_id": [f"made-up-{number:03}" for number in range(1, N_STUDENTS + 1)],
        "study_hours": hours.tolist(),
        "attendance": attendance.astype(int).tolist(),
        "earlier_failures": failures.tolist(),
        "tutoring": np.where(tutored, "yes", "no").tolist(),
        "sleep_hours": [None if random.random() < 0.05 else value for value in sleep.tolist()],
        "travel": random.choice(["bike", "bus", "car", "walk"], N_STUDENTS).tolist(),
        "passed": np.where(merit + random.logistic(0, 0.7, N_STUDENTS) > 0, "yes", "no").tolist(),
    }


if __name__ == "__main__":
    table = students()
    with Path(__file__).with_name("students.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([list(table), *zip(*table.values(), strict=True)])
