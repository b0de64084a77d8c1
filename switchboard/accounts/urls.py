from allauth.account import views
from django.urls import path

from switchboard.accounts.setup import setup

# allauth's other routes (sign-up, email, password reset) are left out on purpose.
urlpatterns = [
    path("setup", setup, name="setup"),
    path("login", views.login, name="account_login"),
    path("logout", views.logout, name="account_logout"),
    path("inactive", views.account_inactive, name="account_inactive"),
    path("password", views.password_change, name="account_change_password"),
]
