from typing import Any

from django import forms

from locator.models.notifications import Channel, Topic, default_topics

from .services import MAX_URL


class ChannelForm(forms.Form):
    url_help = ""

    name = forms.CharField(max_length=100)
    url = forms.CharField(
        label="URL",
        max_length=MAX_URL,
        widget=forms.TextInput({"autocomplete": "off", "spellcheck": "false"}),
    )
    topics = forms.MultipleChoiceField(
        label="Send",
        choices=Topic.choices,
        initial=default_topics,
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )
    enabled = forms.BooleanField(label="Switched on", initial=True, required=False)

    def __init__(self, data: Any, channel: Channel | None = None) -> None:
        shown = [name for name in self.base_fields if name != "url"]
        super().__init__(data, initial={n: getattr(channel, n) for n in shown} if channel else None)
        url = self.fields["url"]
        url.help_text, url.required = f"{self.url_help} It is not shown again.", channel is None
        if channel:
            url.help_text = f"Leave it empty to keep {channel.destination}. {url.help_text}"

    def changes(self) -> dict[str, Any]:
        return {name: value for name, value in self.cleaned_data.items() if value or name != "url"}


class WebhookForm(ChannelForm):
    url_help = "Each event is posted there as signed JSON, such as to https://example.org/hook."


class AppriseForm(ChannelForm):
    url_help = (
        "A Slack or Discord webhook's address, or an Apprise URL such as "
        "mailtos://user:password@example.org, tgram://TOKEN/CHAT or ntfys://TOPIC."
    )


class MqttForm(ChannelForm):
    url_help = "Such as mqtt://user:password@broker.example.org, or mqtts:// for TLS."

    base_topic = forms.CharField(
        max_length=100, required=False, help_text="Empty for dflweb/ and the site's slug."
    )
    discovery_prefix = forms.CharField(
        label="Home Assistant discovery prefix",
        max_length=100,
        initial="homeassistant",
        required=False,
        help_text="Empty for no discovery.",
    )
    allow_disarm = forms.BooleanField(
        label="Allow disarming over MQTT",
        required=False,
        help_text="Then whoever can publish to the broker can disarm this site.",
    )


FORMS: dict[str, type[ChannelForm]] = {
    Channel.Kind.WEBHOOK: WebhookForm,
    Channel.Kind.APPRISE: AppriseForm,
    Channel.Kind.MQTT: MqttForm,
}
