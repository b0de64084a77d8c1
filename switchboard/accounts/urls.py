from allauth.account import views
from django.conf import settings
from django.urls import path

from switchboard.accounts import invitations, pages, resets
from switchboard.accounts.pages import door, needs_passwords
from switchboard.accounts.setup import setup

# allauth's other routes (sign-up, email, passkeys) are left out on purpose.
urlpatterns = [
    path("setup", setup, name="setup"),
    path("login", door(pages.sign_in), name="account_login"),
    path("login/code", door("switchboard.accounts.two_step.ask_for_code"), name="mfa_authenticate"),
    path("logout", views.logout, name="account_logout"),
    path("inactive", views.account_inactive, name="account_inactive"),
    path("invitation/<slug:secret>", door(needs_passwords(invitations.accept)), name="invitation"),
    path("password", door(pages.change_password), name="account_change_password"),
    path("password/forgot", door(needs_passwords(resets.forgot)), name="forgot_password"),
    path("password/done", resets.done, name="reset_done"),
    path(
        "password/reset/<slug:uidb64>/<slug:token>",
        door(needs_passwords(resets.Reset.as_view())),
        name="reset_password",
    ),
    path("confirm", door(views.reauthenticate), name="account_reauthenticate"),
    path("confirm/code", door("allauth.mfa.base.views.reauthenticate"), name="mfa_reauthenticate"),
    path("two-step", door("allauth.mfa.base.views.index"), name="mfa_index"),
    path("two-step/on", door("allauth.mfa.totp.views.activate_totp"), name="mfa_activate_totp"),
    path("two-step/off", door("allauth.mfa.totp.views.deactivate_totp"), name="mfa_deactivate_totp"),
    path(
        "two-step/codes",
        door("allauth.mfa.recovery_codes.views.view_recovery_codes"),
        name="mfa_view_recovery_codes",
    ),
    path(
        "two-step/codes/new",
        door("allauth.mfa.recovery_codes.views.generate_recovery_codes"),
        name="mfa_generate_recovery_codes",
    ),
]
if settings.OIDC_ISSUER:
    urlpatterns += [
        path("login/oidc", door("switchboard.accounts.oidc.views.start"), name="oidc_start"),
        path("login/oidc/callback", door("switchboard.accounts.oidc.views.callback"), name="oidc_callback"),
    ]
