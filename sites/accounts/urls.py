from django.contrib.auth import views as auth
from django.urls import path

from . import views

pages = [
    path("welcome/<str:token>/", views.welcome, name="welcome"),
    path("sign-in/", auth.LoginView.as_view(template_name="accounts/login.html"), name="login"),
    path("sign-out/", auth.LogoutView.as_view(), name="logout"),
]
api: list = []
