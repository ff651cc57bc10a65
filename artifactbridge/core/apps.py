from django.apps import AppConfig

from artifactbridge.core.discovery import app_modules


class CoreConfig(AppConfig):
    name = "artifactbridge.core"

    def ready(self) -> None:
        app_modules("receivers")
