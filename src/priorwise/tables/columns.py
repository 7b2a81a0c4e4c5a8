"""Which of a table's columns play which part."""

from dataclasses import dataclass

from priorwise.errors import InputError
from priorwise.tables.reading.header import folded
from priorwise.tables.wording import shown

SIZE_FLAGS = ("trials", "exposure", "event", "se")


@dataclass(frozen=True)
class Columns:
    """The data flags. ``success`` is a label, and the rest are column names."""

    outcome: str
    by: tuple[str, ...] = ()
    trials: str | None = None
    exposure: str | None = None
    event: str | None = None
    se: str | None = None
    count: str | None = None
    success: str | None = None

    def __post_init__(self) -> None:
        flags = [f"--{f}" for f in (*SIZE_FLAGS, "success") if getattr(self, f) is not None]
        if len(flags) > 1:
            raise InputError(f"{' and '.join(flags)} do not go together. Give one.")
        seen = set()
        for name in self.by:
            if folded(name) in seen:
                raise InputError(f"--by names {shown(name)} twice. Name it once.")
            seen.add(folded(name))

    @property
    def flag(self) -> str | None:
        """The flag that says what kind of data these are, if one was given."""
        flags = (*SIZE_FLAGS, "success")
        return next((flag for flag in flags if getattr(self, flag) is not None), None)

    @property
    def keys(self) -> tuple[str, ...]:
        """The group columns' names in statistics, where users' names could clash."""
        return tuple(f"group_{position}" for position in range(len(self.by)))

    @property
    def roles(self) -> dict[str, str]:
        """The column behind each of ``outcome``, ``size`` and ``weight`` in use."""
        size = getattr(self, self.flag) if self.flag in SIZE_FLAGS else None
        roles = {"outcome": self.outcome, "size": size, "weight": self.count}
        return {role: name for role, name in roles.items() if name is not None}

    @property
    def names(self) -> dict[str, str]:
        return dict(zip(self.keys, self.by, strict=True)) | self.roles
