"""Joining a form to a service."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.forms.utils import flatatt
from django.http import HttpRequest, QueryDict
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from locator.engine.errors import InputError

from .models import Site
from .models.site import time_zones


def posted(request: HttpRequest) -> QueryDict | None:
    """A form's data: None unless it was submitted, even with every field left empty."""
    return request.POST if request.method == "POST" else None


@contextmanager
def errors_on(form: forms.BaseForm) -> Iterator[None]:
    """Put a service's refusal on the form, beside its field where it names one."""
    try:
        yield
    except InputError as error:
        form.add_error(None, sentence(error))
    except ValidationError as error:
        for field, errors in error.update_error_dict({}).items():
            form.add_error(field if field in form.fields else None, errors)


def sentence(error: Exception) -> str:
    text = str(error)
    return text[0].upper() + text[1:].rstrip(".") + "."


class TimeZoneSelect(forms.Widget):
    """Django's own select renders two templates for each of the 600 options."""

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        zones = ((" selected" * (zone == value), zone) for zone in time_zones())
        options = format_html_join("", "<option{}>{}</option>", zones)
        return format_html('<select name="{}"{}>{}</select>', name, flatatt(attrs), options)


class SiteSettingsForm(forms.ModelForm):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for field in self.fields.values():
            field.show_hidden_initial = True

    def changes(self) -> dict[str, Any]:
        """Only what was edited in this page, so that a colleague's change meanwhile stays."""
        return {name: self.cleaned_data[name] for name in self.changed_data}

    class Meta:
        model = Site
        fields = [
            "name",
            "time_zone",
            "units",
            "keep_frames_days",
            "keep_detections_days",
            "keep_logs_days",
        ]
        widgets = {"time_zone": TimeZoneSelect}
        labels = {
            "keep_frames_days": "Days to keep frames",
            "keep_detections_days": "Days to keep detections",
            "keep_logs_days": "Days to keep logs",
        }


class DeleteSiteForm(forms.Form):
    slug = forms.CharField()

    def __init__(self, data: QueryDict | None, site: Site) -> None:
        super().__init__(data)
        self.site = site
        self.fields["slug"].label = f"Type “{site.slug}” to confirm"

    def clean_slug(self) -> str:
        if self.cleaned_data["slug"] != self.site.slug:
            raise ValidationError(f"That is not {self.site.slug}.")
        return self.site.slug
