"""Gives a new process the limit on locked memory that an Android app has."""

import ctypes
import resource

PR_CAPBSET_DROP, CAP_IPC_LOCK = 24, 14
prctl = ctypes.CDLL(None).prctl


def limit_locked_memory():
    """For subprocess's preexec_fn."""
    resource.setrlimit(resource.RLIMIT_MEMLOCK, (64 << 10, 64 << 10))
    # Root would be exempt. Others may not make this call, and need not.
    prctl(PR_CAPBSET_DROP, ctypes.c_ulong(CAP_IPC_LOCK), 0, 0, 0)
