from typing import Any

from django import forms

from locator.engine.methods import METHODS
from locator.engine.methods.options import Option


class BuildForm(forms.Form):
    """A method, and a field for each of that method's options."""

    method = forms.ChoiceField(choices=[(name, info.label) for name, info in METHODS.items()])
    activate = forms.BooleanField(label="Activate it as soon as it is built", required=False)

    def __init__(self, data: Any, method: str | None) -> None:
        self.method_name = method if method in METHODS else "auto"
        super().__init__(data, initial={"method": self.method_name})
        info = METHODS[self.method_name]
        self.fields["method"].help_text = info.summary
        self.options = {} if self.method_name == "auto" else info.options
        self.fields |= {name: _field(option) for name, option in self.options.items()}

    def option_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in self.options]

    def build_arguments(self) -> dict[str, Any]:
        """For ``start_build``. Options that were left at their defaults are not passed."""
        given = self.cleaned_data
        options = {
            name: given[name]
            for name, option in self.options.items()
            if given[name] not in (None, "", (), option.default)
        }
        return {"method": given["method"], "options": options, "activate": given["activate"]}


class WholeNumbersField(forms.CharField):
    def clean(self, value: Any) -> tuple[int, ...]:
        words = super().clean(value).replace(",", " ").split()
        return tuple(forms.IntegerField().clean(word) for word in words)


def _field(option: Option) -> forms.Field:
    default = option.default
    shared: dict[str, Any] = {"help_text": option.help, "required": False}
    if isinstance(default, bool):
        return forms.BooleanField(initial=default, **shared)
    if isinstance(default, str):
        choices = [(choice, choice) for choice in option.choices]
        return forms.ChoiceField(choices=choices, initial=default, **shared)
    if isinstance(default, tuple):
        return WholeNumbersField(initial=", ".join(map(str, default)), max_length=100, **shared)
    if isinstance(default, int):
        low, high = int(option.low), int(option.high)
        return forms.IntegerField(initial=default, min_value=low, max_value=high, **shared)
    return forms.FloatField(initial=default, min_value=option.low, max_value=option.high, **shared)
