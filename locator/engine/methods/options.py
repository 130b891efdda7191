"""A method's options: dataclass fields that also say what they mean and what they accept."""

import dataclasses
from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any

from ..errors import InputError


@dataclasses.dataclass(frozen=True, slots=True)
class Option:
    """The type of ``default`` is the option's type; a tuple holds whole numbers."""

    default: Any
    help: str
    low: float = 0
    high: float = 1
    choices: tuple[str, ...] = ()
    longest: int = 4

    def parse(self, name: str, value: Any) -> Any:
        """``value`` in the option's own type, or an ``InputError`` that says what is accepted."""
        if isinstance(self.default, tuple):
            items = list(value) if isinstance(value, list | tuple) else [value]
            if 0 < len(items) <= self.longest and all(self._fits(i, Integral) for i in items):
                return tuple(map(int, items))
            accepted = f"1 to {self.longest} whole numbers from {self.low:g} to {self.high:g}"
        elif isinstance(self.default, bool):
            if isinstance(value, bool):
                return value
            accepted = "true or false"
        elif isinstance(self.default, str):
            if isinstance(value, str) and value in self.choices:
                return value
            accepted = "one of " + ", ".join(self.choices)
        else:
            whole = isinstance(self.default, int)
            if self._fits(value, Integral if whole else Real):
                return type(self.default)(value)
            accepted = f"a {'whole ' * whole}number from {self.low:g} to {self.high:.10g}"
        raise InputError(f"the option {name} must be {accepted}, not {value!r:.40}")

    def _fits(self, value: Any, kind: type) -> bool:
        return isinstance(value, kind) and type(value) is not bool and self._within(value)

    def _within(self, number: Any) -> bool:
        return bool(self.low <= number <= self.high)


def option(
    default: Any, help: str, low: float = 0, high: float = 1, choices: Sequence[str] = ()
) -> Any:
    """Declare an option in a method's class body."""
    described = Option(default, help, low, high, tuple(choices))
    return dataclasses.field(default=default, metadata={"option": described})


def options_of(method: Any) -> dict[str, Option]:
    fields = dataclasses.fields(method)
    return {field.name: field.metadata["option"] for field in fields if field.metadata}
