from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET

from . import welcome as links


@login_not_required
@require_GET
def welcome(request: HttpRequest, token: str) -> HttpResponse:
    link = links.redeem(token)
    if link is None:
        return render(request, "accounts/link_spent.html", status=410)
    login(request, link.user, backend="django.contrib.auth.backends.ModelBackend")
    request.session["came_by_link"] = True
    return redirect(link.destination)
