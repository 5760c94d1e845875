"""The one link between the objects that apps see and the server's own objects behind them.

On an object that apps see, every member without an underscore is kept from release to release. What
only the server needs is on a second object, whose members are plain and may change.
"""

from operator import attrgetter
from typing import TYPE_CHECKING, Generic, TypeVar

T = TypeVar("T")


class HasInternals(Generic[T]):
    _internals: T


if TYPE_CHECKING:

    def internals(public: HasInternals[T]) -> T: ...

else:
    internals = attrgetter("_internals")  # faster than a function; a crowd needs thousands a tick


def set_internals(public: HasInternals[T], value: T) -> None:
    public._internals = value  # noqa: SLF001 - Python has no package-private access
