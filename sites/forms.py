"""Joining a form to a service."""

from collections.abc import Iterator
from contextlib import contextmanager

from django import forms
from django.core.exceptions import ValidationError
from django.http import HttpRequest, QueryDict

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


class SiteSettingsForm(forms.ModelForm):
    time_zone = forms.ChoiceField(choices=lambda: [(name, name) for name in time_zones()])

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
        self.fields["slug"].label = f"Type {site.slug} to confirm"

    def clean_slug(self) -> str:
        if self.cleaned_data["slug"] != self.site.slug:
            raise ValidationError(f"That is not {self.site.slug}.")
        return self.site.slug
