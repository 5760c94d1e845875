"""The one link between the objects that apps see and the server's own objects behind them.

On an object that apps see, every member without an underscore is kept from release to release. What
only the server needs is on a second object, whose members are plain and may change.
"""

from typing import Generic, TypeVar

T = TypeVar("T")


class HasInternals(Generic[T]):
    _internals: T


def internals(public: HasInternals[T]) -> T:
    return public._internals  # noqa: SLF001 - Python has no package-private access


def set_internals(public: HasInternals[T], value: T) -> None:
    public._internals = value  # noqa: SLF001
