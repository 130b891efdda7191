from django.contrib.auth import views as auth
from django.urls import path

from sites.rest.views import routes

from . import api as rest
from . import views
from .forms import ResetForm

pages = [
    path("welcome/<str:token>/", views.welcome, name="welcome"),
    path("sign-in/", views.SignInView.as_view(), name="login"),
    path("sign-out/", auth.LogoutView.as_view(), name="logout"),
    path("reset/", views.ResetView.as_view(), name="password_reset"),
    path(
        "reset/sent/",
        auth.PasswordResetDoneView.as_view(template_name="accounts/reset_sent.html"),
        name="password_reset_done",
    ),
    path(
        "reset/<uidb64>/<token>/",
        auth.PasswordResetConfirmView.as_view(
            template_name="accounts/reset_confirm.html",
            form_class=ResetForm,
            post_reset_login=True,
            post_reset_login_backend=views.BACKEND,
            success_url="/",
        ),
        name="password_reset_confirm",
    ),
    path("account/", views.account, name="account"),
    path("account/password/", views.password, name="password_change"),
    path("account/tokens/", views.tokens, name="tokens"),
    path("account/tokens/<int:pk>/rotate/", views.rotate_token, name="token-rotate"),
    path("account/tokens/<int:pk>/revoke/", views.revoke_token, name="token-revoke"),
    path("users/", views.users, name="users"),
    path("users/<int:pk>/", views.change_user, name="user-change"),
]
api = [
    path("account/", rest.MeView.as_view(), name="account"),
    path("account/password/", rest.PasswordView.as_view(), name="password"),
    *routes(
        {
            "tokens": rest.TokenViewSet,
            "users": rest.UserViewSet,
            "server-audit": rest.ServerAuditViewSet,
        }
    ),
]
