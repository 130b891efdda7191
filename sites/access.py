"""Who may do what on a site. Outsiders get 404; members with too low a role get 403."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponseBase
from django.template.response import SimpleTemplateResponse
from django.utils import timezone

from .models import Role, Site, User

View = Callable[..., HttpResponseBase]
SAFE_METHODS = ("GET", "HEAD", "OPTIONS")


class UserRequest(HttpRequest):
    """A request that has passed sign-in."""

    user: User


def get_site(user: User, slug: str, role: Role = Role.VIEWER) -> Site:
    site = Site.objects.visible_to(user).select_related("layout").filter(slug=slug).first()
    if site is None:
        raise Http404("No such site.")
    require(site, role)
    return site


def has_role(site: Site, role: Role) -> bool:
    return site.role in role.and_above


def require(site: Site, role: Role) -> None:
    if not has_role(site, role):
        raise PermissionDenied(f"This needs the {role} role on the site.")


def can_create_sites(user: User) -> bool:
    """The installation's owners can, and so can whoever is an admin of a site already."""
    if user.is_guest:
        return False
    return user.is_superuser or Site.objects.visible_to(user, Role.ADMIN).exists()


def require_creator(user: User) -> None:
    if not can_create_sites(user):
        raise PermissionDenied("Only an admin can create sites.")


def site_page(role: Role = Role.VIEWER, write: Role | None = None) -> Callable[[View], View]:
    """Turn ``view(request, site, ...)`` into a view of the URL's ``<slug:site>``.

    Reading needs ``role``; other methods need ``write``, if given. Times show in the site's zone.
    """

    def decorate(view: View) -> View:
        @wraps(view)
        def scoped(request: UserRequest, site: str, **kwargs: Any) -> HttpResponseBase:
            needed = role if request.method in SAFE_METHODS else write or role
            found = get_site(request.user, site, needed)
            vars(request)["current_site"] = found
            with timezone.override(found.tzinfo):
                response = view(request, found, **kwargs)
                if isinstance(response, SimpleTemplateResponse):
                    response.render()
                return response

        return scoped

    return decorate


def site_context(request: HttpRequest) -> dict[str, Any]:
    """Gives the templates of a site's pages ``site``, ``can_operate`` and ``can_admin``."""
    site = vars(request).get("current_site")
    if site is None:
        return {}
    return {
        "site": site,
        "can_operate": has_role(site, Role.OPERATOR),
        "can_admin": has_role(site, Role.ADMIN),
    }
