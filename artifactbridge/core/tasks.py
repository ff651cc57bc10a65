from django.core.management import call_command
from django.utils import timezone

from artifactbridge.core.models import Receipt
from artifactbridge.core.sweep import every


@every(seconds=3600)
def forget_expired_rows() -> None:
    Receipt.objects.filter(expires_at__lt=timezone.now()).delete()
    call_command("clearsessions")
