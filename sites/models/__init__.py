from .accounts import ApiToken, SignInLink, User
from .audit import AuditEntry
from .layout import FloorPlan, Layout
from .site import Invitation, Membership, Role, Site, SiteOwned, SiteOwnedQuerySet
from .trial import Trial
from .zone import Zone

__all__ = [
    "ApiToken",
    "AuditEntry",
    "FloorPlan",
    "Invitation",
    "Layout",
    "Membership",
    "Role",
    "SignInLink",
    "Site",
    "SiteOwned",
    "SiteOwnedQuerySet",
    "Trial",
    "User",
    "Zone",
]
