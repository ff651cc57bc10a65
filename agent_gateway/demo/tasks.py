from django.conf import settings

from agent_gateway.demo.actions import follow_local_url
from artifactbridge.core.sweep import every

if settings.DEMO:
    # Only its first run, as the server starts, has anything to do.
    every(seconds=3600)(follow_local_url)
