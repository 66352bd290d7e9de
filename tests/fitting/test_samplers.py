import pickle
from dataclasses import dataclass

import numpy as np

import bosco
from bosco.estimators.ensemble import fit_forest
from bosco.fitting import backends, samplers


@dataclass(frozen=True)
class EveryNth(samplers.Sampler):
    name = "every_nth"
    n_rows: int
    step: int

    def counts(self, seed):
        return (np.arange(self.n_rows) % self.step == seed % self.step).astype(np.int32)

    def record(self):
        return {"step": self.step}

    @classmethod
    def from_record(cls, fields, n_rows):
        return cls(n_rows, fields.integer("step", 1))


def test_a_new_sampler_needs_only_its_class(monkeypatch, tmp_path):
    monkeypatch.setitem(samplers.SAMPLERS, EveryNth.name, EveryNth)
    monkeypatch.setattr(samplers.Bootstrap, "of", lambda n_rows, *_: EveryNth(n_rows, 3))
    X, y = np.arange(30.0)[:, None], np.arange(30) // 15
    forest = bosco.RandomForestClassifier(12, oob_score=True, random_state=0)
    fit_forest(forest, backends.InMemory(X, y, None))
    bosco.save(forest, tmp_path / "model")
    for model in forest, bosco.load(tmp_path / "model"), pickle.loads(pickle.dumps(forest)):
        assert [set(np.diff(rows)) for rows in model.estimators_samples_] == [{3}] * 12
        assert np.isclose(bosco.oob_curve(model, X, y)["oob_error"][-1], 1 - forest.oob_score_)
