"""Only these of allauth's pages exist: there is no sign-up, and no change of e-mail address."""

from allauth.account import views as account
from allauth.mfa.base import views as mfa
from django.urls import include, path
from django.views.generic import RedirectView

from artifactbridge.workspaces.sign_in import sso, views

urlpatterns = [
    path("setup/<secret>", views.setup),
    path("join/<secret>", views.join),
    path("reset/<secret>", views.reset),
    path("accounts/login/", account.login, name="account_login"),
    path("accounts/logout/", account.logout, name="account_logout"),
    path("accounts/forgot/", views.forgot_password, name="account_reset_password"),
    path("accounts/reauthenticate/", account.reauthenticate, name="account_reauthenticate"),
    path("accounts/sso/", sso.start, name="sso-start"),
    path("accounts/sso/callback", sso.callback, name="sso-callback"),
    path("accounts/2fa/", RedirectView.as_view(pattern_name="settings-profile"), name="mfa_index"),
    path("accounts/2fa/authenticate/", mfa.authenticate, name="mfa_authenticate"),
    path("accounts/2fa/reauthenticate/", mfa.reauthenticate, name="mfa_reauthenticate"),
    path("accounts/2fa/totp/", include("allauth.mfa.totp.urls")),
    path("accounts/2fa/recovery-codes/", include("allauth.mfa.recovery_codes.urls")),
]
