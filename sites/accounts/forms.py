from typing import Any

from django import forms
from django.contrib.auth.forms import SetPasswordForm
from django.contrib.auth.password_validation import validate_password

from sites.models import User

from .services import set_password

NEW_PASSWORD = {"autocomplete": "new-password"}


class ProfileForm(forms.ModelForm):
    class Meta:
        model = User
        fields = ["username", "email"]
        help_texts = {"username": "", "email": "Optional. Lets you reset a forgotten password."}
        labels = {"email": "Email"}


class PasswordForm(forms.Form):
    old_password = forms.CharField(
        label="Present password", strip=False, widget=forms.PasswordInput
    )
    password = forms.CharField(
        label="New password",
        strip=False,
        max_length=1000,
        help_text="At least 8 characters, and not a common one.",
        widget=forms.PasswordInput(NEW_PASSWORD),
    )
    again = forms.CharField(
        label="The same again", strip=False, widget=forms.PasswordInput(NEW_PASSWORD)
    )

    def __init__(self, data: Any, ask_old: bool = False) -> None:
        super().__init__(data)
        if not ask_old:
            del self.fields["old_password"]

    def clean_password(self) -> str:
        validate_password(self.cleaned_data["password"])
        return self.cleaned_data["password"]

    def clean_again(self) -> str:
        if self.data.get("password") != self.cleaned_data["again"]:
            raise forms.ValidationError("The two passwords differ.")
        return ""


class ResetForm(SetPasswordForm):
    def save(self, commit: bool = True) -> User:
        set_password(self.user, self.cleaned_data["new_password1"])
        return self.user


class TokenForm(forms.Form):
    name = forms.CharField(max_length=100, help_text="What will use it, such as Home Assistant.")
