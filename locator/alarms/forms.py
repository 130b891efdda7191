from typing import Any

from django import forms

from locator.models.alarms import Incident

from .serializers import MAX_DELAY, MAX_NOTE, MAX_PERIODS

DAYS = list(enumerate(["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"]))
STATUSES = [Incident.Status.ACKNOWLEDGED, Incident.Status.RESOLVED, Incident.Status.FALSE]


class DelaysForm(forms.Form):
    exit_delay = forms.IntegerField(
        label="Exit delay, seconds",
        min_value=0,
        max_value=MAX_DELAY,
        help_text="Time to leave after arming.",
    )
    entry_delay = forms.IntegerField(
        label="Entry delay, seconds",
        min_value=0,
        max_value=MAX_DELAY,
        help_text="Time to disarm after coming in.",
    )


class ClockField(forms.TimeField):
    widget = forms.TimeInput({"type": "time"}, format="%H:%M")

    def clean(self, value: Any) -> str:
        return f"{super().clean(value):%H:%M}"


class PeriodForm(forms.Form):
    days = forms.TypedMultipleChoiceField(
        choices=DAYS,
        coerce=int,
        widget=forms.CheckboxSelectMultiple,
        error_messages={"required": "Choose at least one day."},
    )
    arm = ClockField(label="Arm at")
    disarm = ClockField(label="Disarm at")


ScheduleFormSet = forms.formset_factory(
    PeriodForm,
    can_delete=True,
    extra=0,
    max_num=MAX_PERIODS,
    absolute_max=MAX_PERIODS,
    validate_max=True,
)


class HandleForm(forms.Form):
    status = forms.ChoiceField(choices=[(status.value, status.label) for status in STATUSES])
    note = forms.CharField(
        max_length=MAX_NOTE, required=False, widget=forms.Textarea({"rows": 2}), label="Add a note"
    )


class DatesForm(forms.Form):
    first = forms.DateField(label="From", required=False, widget=forms.DateInput({"type": "date"}))
    last = forms.DateField(label="To", required=False, widget=forms.DateInput({"type": "date"}))
