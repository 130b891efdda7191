from typing import Any

from django import forms

from locator.engine.lab import Plan
from locator.engine.lab.plan import SETTINGS
from locator.engine.methods import METHODS

_DEFAULT = Plan()
_SIGNALS = {"be": "Background-eliminated", "raw": "Raw"}


def _ticks(name: str, label: str, choices: dict[str, str]) -> forms.Field:
    return forms.MultipleChoiceField(
        label=label,
        choices=choices,
        initial=list(getattr(_DEFAULT, name)),
        required=name != "methods",
        widget=forms.CheckboxSelectMultiple,
    )


def _text(name: str, label: str, initial: object = "") -> forms.Field:
    return forms.CharField(
        label=label, help_text=SETTINGS[name], initial=initial, required=False, max_length=5000
    )


class PlanForm(forms.Form):
    """Gathers the words; ``Plan.parse`` judges them, as it does for REST and the command."""

    methods = _ticks("methods", "Methods", {name: info.label for name, info in METHODS.items()})
    snr = _text("snr", "SNR", "clean, 0, -5, -10, -15")
    repeats = _text("repeats", "Repeats")
    variants = forms.CharField(
        label="Methods with options",
        help_text="Such as cnn:kernels=7/3, iscpo:penalty=0.3",
        required=False,
        max_length=5000,
    )
    noise_on = _ticks(
        "noise_on", "Noise on", {"both": "Both", "dictionary": "Dictionary", "test": "Test frames"}
    )
    input = _ticks("input", "Methods see", _SIGNALS)
    reference = _ticks("reference", "SNR refers to", _SIGNALS)
    nodes = _text("nodes", "Nodes", "all")
    outliers = _text("outliers", "Outliers", 0)
    lost = _text("lost", "Lost readings", 0)
    train_frames = _text("train_frames", "Training frames", _DEFAULT.train_frames)
    test_frames = _text("test_frames", "Test frames", _DEFAULT.test_frames)
    seed = _text("seed", "Seed", _DEFAULT.seed)

    def settings(self) -> dict[str, Any]:
        settings = dict(self.cleaned_data)
        settings["methods"] += [
            text for text in settings.pop("variants").split(",") if text.strip()
        ]
        return settings
