from django.utils import timezone

from artifactbridge.core.sweep import every
from artifactbridge.workspaces.models import CacheEntry, Link


@every(seconds=600)
def forget_expired_links_and_attempts() -> None:
    Link.objects.filter(expires_at__lt=timezone.now()).delete()
    CacheEntry.objects.filter(expires__lt=timezone.now()).delete()
