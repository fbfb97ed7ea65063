"""The cores and the memory that this process may use, within its container's limits."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache

# Every command reads these, and pathlib would take longer to import than they do to read.
_GROUPS = "/sys/fs/cgroup"
_MEMBERSHIP = "/proc/self/cgroup"


def cores() -> int:
    """The cores of the process's affinity, or fewer if its share of time is less."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return math.ceil(min(allowed or 1, _time_share()))


def memory() -> int:
    """The machine's memory in bytes, or the container's if that is less."""
    installed = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    limits = [*_settings("", "memory.max"), *_settings("memory", "memory.limit_in_bytes")]
    return min([installed, *(limit for (limit,) in limits)])


@cache
def _time_share() -> float:
    quotas = [*_settings("", "cpu.max"), *_settings("cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us")]
    return min((quota / period for quota, period in quotas if quota > 0), default=math.inf)


def _settings(controller: str, *files: str) -> Iterator[list[int]]:
    """The numbers in `files`, for each control group of ours, or above it, that sets a limit.

    Version 1 has a tree for each controller. Version 2 has one, whose name is empty.
    """
    with suppress(OSError):
        for line in _text(_MEMBERSHIP).splitlines():
            _, controllers, path = line.split(":", 2)
            if controller in controllers.split(","):
                names = path.rstrip("/").split("/")
                for depth in range(len(names), 0, -1):
                    folder = os.path.join(_GROUPS, controller, *names[:depth])
                    with suppress(OSError, ValueError):  # There is no such file, or it says "max".
                        yield [int(n) for file in files for n in _text(f"{folder}/{file}").split()]


def _text(path: str) -> str:
    with open(path) as file:
        return file.read()
