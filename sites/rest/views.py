"""Base views for everything under ``sites/<slug>/``."""

from typing import Any, ClassVar

from django.db.models import QuerySet
from django.urls import URLPattern, URLResolver, include, path
from rest_framework import generics, routers, serializers, viewsets
from rest_framework.request import Request

from sites import access
from sites.models import Role, Site, User

from .input import refuse_long_lists, refuse_unknown_fields, validated


class UserView(generics.GenericAPIView):
    @property
    def user(self) -> User:
        assert isinstance(self.request.user, User)
        return self.request.user

    def valid(
        self, serializer: type[serializers.Serializer], data: Any = None, **options: Any
    ) -> dict[str, Any]:
        """The request's body, or ``data``, as a serializer cleans it."""
        given = self.request.data if data is None else data
        bound = serializer(data=given, context=self.get_serializer_context(), **options)
        refuse_unknown_fields(bound)
        return validated(bound)

    def get_serializer(self, *args: Any, **kwargs: Any) -> serializers.BaseSerializer:
        """The same checks for DRF's own create and update."""
        serializer = super().get_serializer(*args, **kwargs)
        if "data" in kwargs:
            refuse_unknown_fields(serializer)
            refuse_long_lists(serializer)
        return serializer


class SiteView(UserView):
    # Checks the caller's role on the URL's site, and narrows the queryset to that site.
    # A docstring would become the schema's description of every operation that has none.

    read_role: ClassVar[Role] = Role.VIEWER
    write_role: ClassVar[Role] = Role.ADMIN
    action_roles: ClassVar[dict[str, Role]] = {}
    site: Site

    def needed_role(self, method: str | None) -> Role:
        by_method = self.read_role if method in access.SAFE_METHODS else self.write_role
        return self.action_roles.get(getattr(self, "action", ""), by_method)

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        self.site = access.get_site(self.user, kwargs["site"], self.needed_role(request.method))

    def get_queryset(self) -> QuerySet:
        queryset = super().get_queryset()
        if getattr(self, "swagger_fake_view", False):
            return queryset.none()
        return queryset.filter(site=self.site)


class SiteViewSet(viewsets.ViewSetMixin, SiteView):
    lookup_value_converter = "int"


def routes(viewsets: dict[str, type[viewsets.ViewSetMixin]]) -> list[URLPattern | URLResolver]:
    """The URLs of viewsets, named ``<prefix>-list``, ``<prefix>-detail`` and so on."""
    router = routers.SimpleRouter(use_regex_path=False)
    for prefix, viewset in viewsets.items():
        router.register(prefix, viewset, basename=prefix)
    return router.urls


def site_routes(viewsets: dict[str, type[SiteViewSet]]) -> list[URLPattern | URLResolver]:
    return [path("sites/<slug:site>/", include(routes(dict(viewsets))))]
