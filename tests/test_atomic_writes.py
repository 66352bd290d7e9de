import os
import stat
import struct
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from bosco.atomic_writes import write_atomically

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
    with write_atomically(path) as file:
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


ACCESS, DEFAULT = "system.posix_acl_access", "system.posix_acl_default"
OWNER, USER, GROUP, MASK, OTHERS = 1, 2, 4, 16, 32


def share_with_nobody(path, name):
    """As `setfacl -m u:nobody:rw` does to a private file."""
    entries = [(OWNER, 6, -1), (USER, 6, NOBODY), (GROUP, 0, -1), (MASK, 6, -1), (OTHERS, 0, -1)]
    try:
        os.setxattr(path, name, struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *one) for one in entries))
    except (AttributeError, OSError):
        pytest.skip("It needs Linux's access lists.")


def test_an_access_list_stays(tmp_path):
    (path := tmp_path / "model").touch(0o600)
    share_with_nobody(path, ACCESS)
    before = os.getxattr(path, ACCESS), path.stat().st_mode
    write(path)
    assert (os.getxattr(path, ACCESS), path.stat().st_mode) == before


def test_a_folders_default_list_does_not_open_a_file_that_had_none(tmp_path):
    (path := tmp_path / "model").touch(0o640)
    share_with_nobody(tmp_path, DEFAULT)
    write(path)
    assert (ACCESS in os.listxattr(path), stat.S_IMODE(path.stat().st_mode)) == (False, 0o640)


@pytest.mark.skipif(os.name != "posix" or os.geteuid() != 0, reason="It gives a file to another group.")
@pytest.mark.parametrize(("old", "new"), [(0o660, 0o600), (0o664, 0o644), (0o604, 0o600)])
def test_a_group_that_cannot_be_kept_passes_no_access_to_another(old, new, tmp_path, monkeypatch):
    def refuse(*_):
        raise PermissionError

    (path := tmp_path / "model").touch()
    os.chown(path, -1, NOBODY)
    path.chmod(old)
    monkeypatch.setattr(os, "chown", refuse)
    write(path)
    assert stat.S_IMODE(path.stat().st_mode) == new
