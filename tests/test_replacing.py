import os
import stat
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from bosco.replacing import replacing

pytestmark = pytest.mark.skipif(os.name != "posix", reason="It needs POSIX modes and owners.")
NOBODY = 65534


@pytest.fixture
def ordinary_users_folder():
    """No permission stops root."""
    user = os.geteuid()
    os.seteuid(user or NOBODY)
    try:
        with TemporaryDirectory() as folder:
            yield Path(folder).resolve()
    finally:
        os.seteuid(user)


def write(path):
    with replacing(path) as file:
        file.write(b"new")


@pytest.mark.parametrize("locked", ["model", "."])
def test_a_read_only_file_or_folder_is_refused_by_the_files_name(locked, ordinary_users_folder):
    (path := ordinary_users_folder / "model").write_bytes(b"old")
    (ordinary_users_folder / locked).chmod(0o500)
    with pytest.raises(PermissionError, match=f"{path}'"):
        write(path)
    assert (path.read_bytes(), list(path.parent.iterdir())) == (b"old", [path])


def test_a_new_file_has_the_usual_mode(tmp_path):
    (tmp_path / "usual").touch()
    write(tmp_path / "model")
    assert (tmp_path / "model").stat().st_mode == (tmp_path / "usual").stat().st_mode


def test_the_owner_the_group_and_the_mode_stay(tmp_path):
    (path := tmp_path / "model").touch()
    owners = (os.geteuid(), max([os.getegid(), *os.getgroups()])) if os.geteuid() else (NOBODY, NOBODY)
    os.chown(path, *owners)
    path.chmod(0o640)
    write(path)
    new = path.stat()
    assert (new.st_uid, new.st_gid, stat.S_IMODE(new.st_mode), path.read_bytes()) == (*owners, 0o640, b"new")
