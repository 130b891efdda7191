from copy import copy
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth import views as auth
from django.contrib.auth.decorators import login_not_required
from django.core.paginator import Paginator
from django.db import transaction
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_GET, require_POST

from sites.access import UserRequest
from sites.errors import Conflict
from sites.forms import errors_on, posted, sentence
from sites.models import User
from sites.rates import RateLimit

from . import services
from . import welcome as links
from .forms import PasswordForm, ProfileForm, TokenForm

BACKEND = "django.contrib.auth.backends.ModelBackend"
CAME_BY_LINK = "came_by_link"
STANDINGS = {
    "enable": {"is_active": True},
    "disable": {"is_active": False},
    "make-owner": {"is_superuser": True},
    "unmake-owner": {"is_superuser": False},
}


@login_not_required
@require_GET
def welcome(request: HttpRequest, token: str) -> HttpResponse:
    link = links.redeem(token)
    if link is None:
        return render(request, "accounts/link_spent.html", status=410)
    login(request, link.user, BACKEND)
    request.session[CAME_BY_LINK] = True
    return redirect(link.destination)


def account(request: UserRequest) -> HttpResponse:
    services.require_account(request.user)
    if request.user.is_unclaimed:
        return redirect("password_change")
    form = ProfileForm(posted(request), instance=copy(request.user))
    if form.is_valid():
        with errors_on(form):
            services.update_account(request.user, actor=request.user, **form.cleaned_data)
            messages.success(request, "Account saved.")
            return redirect("account")
    return render(request, "accounts/account.html", {"form": form})


def password(request: UserRequest) -> HttpResponse:
    """Also where the first owner chooses a name, and where a reset link leads."""
    user = request.user
    services.require_account(user)
    proven = request.session.get(CAME_BY_LINK) or not user.has_usable_password()
    form = PasswordForm(posted(request), ask_old=not proven)
    profile = None
    if user.is_unclaimed:
        profile = ProfileForm(posted(request), instance=copy(user), initial={"username": ""})
    if form.is_valid() and (profile is None or profile.is_valid()):
        with errors_on(form), transaction.atomic():
            if not proven:
                services.confirm_password(user, form.cleaned_data["old_password"])
            if profile:
                services.update_account(user, actor=user, **profile.cleaned_data)
            services.set_password(user, form.cleaned_data["password"])
            update_session_auth_hash(request, user)
            request.session.pop(CAME_BY_LINK, None)
            messages.success(request, "Your account is ready." if profile else "Password changed.")
            return redirect("/")
    return render(request, "accounts/password.html", {"form": form, "profile": profile})


def tokens(request: UserRequest) -> HttpResponse:
    services.require_account(request.user)
    form = TokenForm(posted(request))
    if form.is_valid():
        with errors_on(form):
            made = services.create_token(
                request.user, form.cleaned_data["name"], actor=request.user
            )
            return _tokens_page(request, TokenForm(), made[1])
    return _tokens_page(request, form)


@require_POST
def rotate_token(request: UserRequest, pk: int) -> HttpResponse:
    row = get_object_or_404(request.user.tokens, pk=pk)
    return _tokens_page(request, TokenForm(), services.rotate_token(row, actor=request.user)[1])


@require_POST
def revoke_token(request: UserRequest, pk: int) -> HttpResponse:
    services.revoke_token(get_object_or_404(request.user.tokens, pk=pk), actor=request.user)
    messages.success(request, "Token revoked.")
    return redirect("tokens")


def _tokens_page(request: UserRequest, form: TokenForm, secret: str = "") -> HttpResponse:
    context = {"form": form, "secret": secret, "tokens": request.user.tokens.all()}
    return render(request, "accounts/tokens.html", context)


def users(request: UserRequest, **shown_once: Any) -> HttpResponse:
    services.require_owner(request.user)
    everybody = User.objects.annotate(site_count=Count("memberships")).order_by("username")
    page = Paginator(everybody, 100).get_page(request.GET.get("page"))
    return render(request, "accounts/users.html", {"page": page, **shown_once})


@require_POST
def change_user(request: UserRequest, pk: int) -> HttpResponse:
    services.require_owner(request.user)
    user, action = get_object_or_404(User, pk=pk), request.POST.get("action", "")
    try:
        if action == "link":
            link = links.absolute(request, services.reset_link(user, actor=request.user))
            return users(request, link=link, link_for=user)
        services.update_account(user, actor=request.user, **STANDINGS.get(action, {}))
    except Conflict as refusal:
        messages.error(request, sentence(refusal))
    return redirect("users")


class SignInView(auth.LoginView):
    """django-axes limits the guesses at one name. This limits an address's at all names."""

    template_name = "accounts/login.html"
    failures = RateLimit(per_second=1 / 60, burst=50)

    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if self.failures.wait(request.META.get("REMOTE_ADDR")):
            return render(request, settings.AXES_LOCKOUT_TEMPLATE, status=429)
        return super().post(request, *args, **kwargs)

    def form_valid(self, form: Any) -> HttpResponse:
        self.failures.refund(self.request.META.get("REMOTE_ADDR"))
        return super().form_valid(form)


class ResetView(auth.PasswordResetView):
    """Mails a link only under the public URL: a request's Host header could be anybody's."""

    template_name = "accounts/reset.html"
    email_template_name = "accounts/reset_email.txt"
    limit = RateLimit(per_second=1 / 60, burst=5)

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(can_mail=links.can_mail(), **kwargs)

    def form_valid(self, form: Any) -> HttpResponse:
        if not links.can_mail() or self.limit.wait(self.request.META.get("REMOTE_ADDR")):
            form.add_error(None, "No mail can be sent now. Ask an owner for a sign-in link.")
            return self.form_invalid(form)
        self.extra_email_context = {"url": settings.PUBLIC_URL, "site_name": "dflweb"}
        return super().form_valid(form)
