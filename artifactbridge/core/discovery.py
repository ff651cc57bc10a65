"""Finds what the apps offer, so that entry points need not import the floors above them."""

from importlib import import_module
from types import ModuleType

from django.apps import apps
from django.utils.module_loading import module_has_submodule

OWN_PACKAGES = {"agent_gateway", "artifactbridge", "delegations", "rooms", "spaces"}


def app_modules(name: str) -> list[ModuleType]:
    return [
        import_module(f"{app.name}.{name}")
        for app in apps.get_app_configs()
        if app.name.partition(".")[0] in OWN_PACKAGES and module_has_submodule(app.module, name)
    ]
