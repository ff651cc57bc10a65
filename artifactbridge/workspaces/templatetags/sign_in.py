from django import template
from django.conf import settings

from artifactbridge.workspaces import first_run

register = template.Library()
register.simple_tag(first_run.has_admin)


@register.simple_tag
def sso_name() -> str:
    """Empty unless single sign-on is set up."""
    return settings.OIDC_NAME if settings.OIDC_ISSUER else ""
