from django import forms
from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST

from sites.access import UserRequest, site_page
from sites.accounts.forms import PasswordForm, ProfileForm
from sites.accounts.services import set_password
from sites.accounts.views import BACKEND
from sites.accounts.welcome import absolute
from sites.errors import Conflict
from sites.forms import errors_on, posted, sentence
from sites.models import Role, Site, User

from . import services


class InvitationForm(forms.Form):
    role = forms.ChoiceField(
        choices=Role.choices,
        help_text="Viewers watch. Operators also arm and handle incidents. Admins also configure.",
    )
    email = forms.EmailField(required=False, max_length=254, help_text="Optional.")


@site_page(Role.ADMIN)
def members(request: UserRequest, site: Site) -> HttpResponse:
    form, shown_once = InvitationForm(posted(request)), {}
    if form.is_valid():
        with errors_on(form):
            _, path, mailed = services.invite(site, actor=request.user, **form.cleaned_data)
            form, shown_once = InvitationForm(), {"link": absolute(request, path), "mailed": mailed}
    context = {
        "form": form,
        "roles": Role.choices,
        "members": site.memberships.select_related("user"),
        "invitations": site.invitations.filter(expires__gt=timezone.now()),
    }
    return render(request, "members/list.html", context | shown_once)


@site_page(Role.ADMIN)
@require_POST
def change_member(request: UserRequest, site: Site, pk: int) -> HttpResponse:
    member, role = get_object_or_404(site.memberships, pk=pk), request.POST.get("role", "")
    try:
        if "remove" in request.POST:
            services.remove_member(member, actor=request.user)
            messages.success(request, f"{member.user} no longer has access.")
        elif role in Role.values:
            services.grant(site, member.user, Role(role), actor=request.user)
            messages.success(request, f"{member.user} now has the {role} role.")
    except Conflict as refusal:
        messages.error(request, sentence(refusal))
    still_admin = Site.objects.visible_to(request.user, Role.ADMIN).filter(pk=site.pk).exists()
    return redirect("members", site.slug) if still_admin else redirect("/")


@site_page(Role.ADMIN)
@require_POST
def withdraw(request: UserRequest, site: Site, pk: int) -> HttpResponse:
    services.withdraw(get_object_or_404(site.invitations, pk=pk), actor=request.user)
    return redirect("members", site.slug)


@login_not_required
def invitation(request: HttpRequest, token: str) -> HttpResponse:
    """Opening the link changes nothing, so a mail scanner cannot use it up."""
    found = services.open_invitation(token)
    if found is None:
        return render(request, "accounts/link_spent.html", status=410)
    user = request.user if isinstance(request.user, User) and not request.user.is_guest else None
    profile = ProfileForm(posted(request), initial={"email": found.email})
    form = PasswordForm(posted(request))
    if request.method == "POST" and (user or (profile.is_valid() and form.is_valid())):
        with errors_on(form):
            with transaction.atomic():
                if user is None:
                    set_password(profile.instance, form.cleaned_data["password"])
                services.accept(token, user or profile.instance)
            if user is None:
                login(request, profile.instance, BACKEND)
            return redirect("live", found.site.slug)
    context = {"invitation": found, "joiner": user, "profile": profile, "form": form}
    return render(request, "members/invitation.html", context)
