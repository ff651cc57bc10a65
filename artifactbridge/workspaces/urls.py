from django.urls import include, path, re_path
from django.views.generic import RedirectView

from artifactbridge.workspaces import api
from artifactbridge.workspaces.views import audit_log, people, profile, workspace

urlpatterns = [
    path("", include("artifactbridge.workspaces.sign_in.urls")),
    path("settings", RedirectView.as_view(pattern_name="settings-profile")),
    path("settings/profile", profile.profile, name="settings-profile"),
    path("settings/profile/password", profile.change_password, name="change-password"),
    path("settings/tokens", profile.api_tokens, name="settings-tokens"),
    path("settings/tokens/<uuid:token_id>/revoke", profile.revoke_token, name="revoke-token"),
    path("settings/workspace", workspace.workspace, name="settings-workspace"),
    path("workspaces/new", workspace.new_workspace, name="new-workspace"),
    path("workspaces/switch", workspace.switch_workspace, name="switch-workspace"),
    path("settings/members", people.people, name="settings-members"),
    path("settings/members/<uuid:member_id>/role", people.change_role, name="change-role"),
    path("settings/members/<uuid:member_id>/remove", people.remove, name="remove-member"),
    path("settings/members/<uuid:member_id>/reset-link", people.reset_link, name="reset-link"),
    path(
        "settings/invitations/<uuid:invitation_id>/revoke",
        people.revoke_invitation,
        name="revoke-invitation",
    ),
    path("settings/audit", audit_log.audit_log, name="settings-audit"),
    re_path(r"^settings/audit\.(?P<extension>csv|json)$", audit_log.export, name="export-audit"),
]

api_patterns = [
    path("me", api.Me.as_view()),
    path("workspace", api.CurrentWorkspace.as_view()),
    path("members", api.Members.as_view()),
    path("members/<uuid:member_id>", api.OneMember.as_view()),
    path("invitations", api.Invitations.as_view()),
    path("invitations/<uuid:invitation_id>", api.OneInvitation.as_view()),
    path("tokens", api.Tokens.as_view()),
    path("tokens/<uuid:token_id>", api.OneToken.as_view()),
    path("audit-log", api.AuditLog.as_view()),
]
