import pytest

import bosco


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.bosco"


@pytest.fixture
def reload(path):
    def save_and_load(model):
        bosco.save(model, path)
        return bosco.load(path)

    return save_and_load
