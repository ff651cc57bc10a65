"""Django settings, one module a topic. docs/configuration.md lists the variables."""

import django_stubs_ext

from artifactbridge.settings.apps import *  # noqa: F403
from artifactbridge.settings.deployment import *  # noqa: F403
from artifactbridge.settings.logs import *  # noqa: F403
from artifactbridge.settings.mail import *  # noqa: F403
from artifactbridge.settings.pages import *  # noqa: F403
from artifactbridge.settings.quotas import *  # noqa: F403
from artifactbridge.settings.sign_in import *  # noqa: F403

# Lets annotations such as QuerySet[Room] and ModelForm[Room] evaluate at run time.
django_stubs_ext.monkeypatch()
