"""Immutable objects that hold one member or millions, and slice like arrays."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, ClassVar, NoReturn, Self

import numpy as np

from priorwise.numerics.arrays import Array, Shape, plain, shape_of, spread
from priorwise.numerics.checks import common_shape
from priorwise.numerics.lists import side_by_side

type Change = Callable[[Array, int], Array]

_EVERY = (slice(None),)


class Batched:
    """The base of beliefs, statistics, models and losses.

    ``_fields`` names the attributes that vary over the batch, each with its number of
    trailing axes that are not batch axes. The first has the full batch shape. A later
    one that has trailing axes, or is itself batched, may lack the batch axes: all
    members then share it.
    """

    _fields: ClassVar[dict[str, int]] = {}

    def _hold(self, **fields: Any) -> None:
        """Keep fields of one number a member, broadcast against each other."""
        shape = None
        for value in fields.values():
            own = value.shape if isinstance(value, np.ndarray) else ()
            if shape not in (None, own):
                shape = common_shape(**fields)
                fields = {
                    name: v if shape_of(v) == shape else spread(v, shape)
                    for name, v in fields.items()
                }
                break
            shape = own
        self.__dict__.update(fields)

    @classmethod
    def _of(cls, **fields: Any) -> Self:
        """An instance from fields that are already valid and of one shape."""
        instance = object.__new__(cls)
        _set_state(instance, fields)
        return instance

    @classmethod
    def _from(cls, **fields: Any) -> Self:
        """An instance from fields that are already valid, of one number a member."""
        instance = object.__new__(cls)
        instance._hold(**fields)
        return instance

    def _with(self, **fields: Any) -> Self:
        """A copy with some fields replaced."""
        copy, state = object.__new__(type(self)), self.__dict__ | fields
        if "_memo" in state:
            del state["_memo"]
        _set_state(copy, state)
        return copy

    def _remember(self, name: str, compute: Callable[[], Any]) -> Any:
        """Compute something costly once; slices and copies start afresh."""
        memo = self.__dict__.setdefault("_memo", {})
        if name not in memo:
            memo[name] = compute()
        return memo[name]

    def __setattr__(self, name: str, value: Any) -> NoReturn:
        raise AttributeError(f"A {type(self).__name__} is immutable; make a new one.")

    @property
    def batch_shape(self) -> Shape:
        """The shape of the batch: ``()`` for a single member."""
        for name, axes in self._fields.items():
            first = self.__dict__[name]
            if isinstance(first, float):
                return ()
            shape = shape_of(first)
            return shape[:-axes] if axes else shape
        return ()

    def _rearranged(self, change: Change) -> Self:
        fields, may_share = {}, False
        for name, axes in self._fields.items():
            fields[name] = _changed(getattr(self, name), change, axes, may_share)
            may_share = True
        return self._with(**fields)

    def __getitem__(self, index: Any) -> Self:
        parts = index if isinstance(index, tuple) else (index,)
        if not any(part is Ellipsis for part in parts):
            parts = (*parts, ...)
        return self._rearranged(lambda array, axes: array[parts + _EVERY * axes])

    def _wide(self) -> Self:
        """The batch with a new last axis, to pair each member with many points."""
        return self[..., None] if self.batch_shape else self

    def _singly(self) -> Iterator[Self]:
        """Each place on the last batch axis in turn."""
        return (self[..., j] for j in range(self.batch_shape[-1]))

    def reshape(self, shape: int | Shape) -> Self:
        """The same members in another batch shape."""
        batch = np.broadcast_to(False, self.batch_shape).reshape(shape).shape
        return self._rearranged(
            lambda array, axes: array.reshape(batch + array.shape[array.ndim - axes :])
        )

    def broadcast_to(self, shape: Shape) -> Self:
        """The members repeated to fill a larger batch, without copying."""
        if shape == self.batch_shape:
            return self
        return self._rearranged(
            lambda array, axes: np.broadcast_to(array, shape + array.shape[array.ndim - axes :])
        )

    def stacks_with(self, other: Batched) -> bool:
        """Whether both are of one class, which holds nothing but a few numbers a member."""
        held = self.__dict__.keys() - {"_memo"}
        simple = held == self._fields.keys() and not any(self._fields.values())
        nested = any(isinstance(self.__dict__[name], Batched) for name in held)
        return type(other) is type(self) and simple and not nested

    @classmethod
    def stack(cls, members: Sequence[Self]) -> Self:
        """Members that `stacks_with` each other, side by side on a new last axis."""
        columns = {name: [member.__dict__[name] for member in members] for name in cls._fields}
        return cls._of(**{name: side_by_side(values) for name, values in columns.items()})

    def __len__(self) -> int:
        if not self.batch_shape:
            raise TypeError(f"A single {type(self).__name__} has no length.")
        return self.batch_shape[0]

    def __iter__(self) -> Iterator[Self]:
        return (self[position] for position in range(len(self)))

    def __bool__(self) -> bool:
        return True

    def arguments(self) -> dict[str, Any]:
        """The keywords from which the constructor rebuilds this object."""
        return {name: self.__dict__[name] for name in self._fields}

    def __repr__(self) -> str:
        shown = (f"{name}={brief(value)}" for name, value in self.arguments().items())
        return f"{type(self).__name__}({', '.join(shown)})"


_set_state = Batched.__dict__["__dict__"].__set__  # the quick way past immutability


def _changed(value: Any, change: Change, axes: int, may_share: bool) -> Any:
    if isinstance(value, tuple):
        return tuple(_changed(item, change, axes, may_share) for item in value)
    nested = isinstance(value, Batched)
    if value is None or (may_share and (axes or nested) and len(shape_of(value)) == axes):
        return value
    if nested:
        return value._rearranged(lambda array, own: change(array, own + axes))
    return plain(change(np.asarray(value), axes))


def brief(value: Any) -> str:
    """A number, a list or an array in a few characters."""
    value = plain(value)
    if isinstance(value, float):
        return f"{value:.6g}"
    if isinstance(value, np.ndarray) and value.ndim > 1:
        return f"<{'×'.join(map(str, value.shape))} values>"
    if not isinstance(value, np.ndarray | list | tuple):
        return repr(value)
    if len(value) > 6:
        return f"[{brief(value[0])}, {brief(value[1])}, … {len(value):,} values]"
    return f"[{', '.join(map(brief, value))}]"
