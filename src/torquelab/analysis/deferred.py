"""A dict of which a few values are worked out only if they are read."""

import weakref
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from functools import wraps
from typing import Any

_MOST_UNREAD = 8  # each holds on to its scenario
_latest: deque[weakref.ref["DeferredDict"]] = deque()


def _whole(method: Any) -> Any:
    @wraps(method)
    def with_all_values(*arguments: Any) -> Any:
        for each in arguments:
            if isinstance(each, DeferredDict):
                each.complete()
        return method(*arguments)

    return with_all_values


class DeferredDict(dict[str, Any]):
    """No reader sees a difference from a plain dict, and a copy or a pickle of it is one."""

    def __init__(
        self, values: Mapping[str, Any], keys: tuple[str, ...], find: Callable[[], dict[str, Any]]
    ) -> None:
        """`find` gives the values of `keys`, which hold their places in `values` until then."""
        super().__init__(values)
        self._keys, self._find = keys, [find]
        _latest.append(weakref.ref(self))
        if len(_latest) > _MOST_UNREAD and (oldest := _latest.popleft()()) is not None:
            oldest.complete()

    def complete(self) -> None:
        for find in self._find[:]:
            dict.update(self, find())
            self._find.clear()

    def __getitem__(self, key: str) -> Any:
        if key in self._keys:
            self.complete()
        return super().__getitem__(key)

    def get(self, key: str, default: Any = None) -> Any:
        return self[key] if key in self else default  # noqa: SIM401

    def __iter__(self) -> Iterator[str]:
        return super().__iter__()  # without its own, dict(...) and ** would copy it in C

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)

    def update(self, *others: Any, **values: Any) -> None:
        self.complete()
        super().update(*others, **values)

    items, values, copy, pop, popitem, setdefault, clear = map(
        _whole,
        (dict.items, dict.values, dict.copy, dict.pop, dict.popitem, dict.setdefault, dict.clear),
    )
    __eq__, __ne__, __repr__, __or__, __ror__, __ior__, __setitem__, __delitem__ = map(
        _whole,
        (
            *(dict.__eq__, dict.__ne__, dict.__repr__, dict.__or__, dict.__ror__, dict.__ior__),
            *(dict.__setitem__, dict.__delitem__),
        ),
    )
