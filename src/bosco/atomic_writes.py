"""Writing a file so that it is either all there or as it was, and open to the same people as before."""

import errno
import os
import secrets
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

_POSIX_LIST, _NFS_LIST = "system.posix_acl_access", "system.nfs4_acl"


@contextmanager
def write_atomically(path: Path) -> Iterator[IO[bytes]]:
    """A new file beside `path`, which takes its place only once it is all on the disk."""
    path = path.resolve()  # a link stays a link
    old = path.stat() if path.exists() else None
    if old and not stat.S_ISREG(old.st_mode):
        raise ValueError(f"Cannot save to {path}: it is not an ordinary file.")
    if not path.parent.is_dir():
        raise FileNotFoundError(f"Cannot save to {path}: there is no such folder.")
    if old:
        path.open("r+b").close()  # a rename would not ask whether the file is read-only
    draft = path.with_name(f".bosco-{secrets.token_hex(8)}.tmp")
    try:
        with open(
            draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o600 if old else 0o666)
        ) as file:
            if old:
                _copy_access(path, old, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        if error.filename is not None:
            error.filename = str(path)  # the draft's name means nothing to the user
        raise
    finally:
        with suppress(OSError):
            draft.unlink()


def _copy_access(path: Path, old: os.stat_result, draft: Path) -> None:
    """Whatever cannot be kept is narrowed, so that no one gains access."""
    if os.name == "posix":
        for owner, group in (-1, old.st_gid), (old.st_uid, -1):
            with suppress(OSError):  # only root may give a file away
                os.chown(draft, owner, group)
    mode, lists = stat.S_IMODE(old.st_mode), _access_lists(path)
    if draft.stat().st_gid != old.st_gid:  # so people move between "group" and "others"
        for_both = 0 if lists else mode & mode >> 3 & 0o7
        mode, lists = mode & 0o700 | for_both << 3 | for_both, {}
    if sys.platform == "linux":
        if _POSIX_LIST in _access_lists(draft):  # from the folder's default
            os.removexattr(draft, _POSIX_LIST)
        for name, entries in lists.items():
            os.setxattr(draft, name, entries)
    if not lists:  # a list sets the mode itself
        draft.chmod(mode)


def _access_lists(path: Path) -> dict[str, bytes]:
    """Linux's. With one, a mode's bits for the group are only the most that its entries may give."""
    if sys.platform != "linux":
        return {}
    try:
        names = os.listxattr(path)
    except OSError as error:
        if error.errno != errno.ENOTSUP:
            raise
        return {}
    return {name: os.getxattr(path, name) for name in names if name in (_POSIX_LIST, _NFS_LIST)}
