"""With this folder on PYTHONPATH, no symlink can be created, as on Windows by default."""

import errno
import os


def refuse(*_, **__):
    raise OSError(errno.EINVAL, "A required privilege is not held by the client")


os.symlink = refuse
