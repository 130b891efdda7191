from django import forms

from ingest.models import Gateway
from sites.forms import TimeZoneSelect
from sites.models import Site


class NewSiteForm(forms.ModelForm):
    units = forms.ChoiceField(
        label="Measure in", choices=Site.Units.choices, initial="m", widget=forms.RadioSelect
    )

    class Meta:
        model = Site
        fields = ["name", "time_zone", "units"]
        widgets = {"time_zone": TimeZoneSelect}
        help_texts = {"name": "One area with its own radios, such as a hall or a yard."}


class GatewayForm(forms.ModelForm):
    class Meta:
        model = Gateway
        fields = ["name"]
        labels = {"name": "Gateway name"}
