import uuid

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import artifactbridge.core.secrets


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("catalog", "0001_initial"),
        ("workspaces", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Connection",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                (
                    "created_at",
                    models.DateTimeField(default=django.utils.timezone.now, editable=False),
                ),
                ("url", models.CharField(max_length=500)),
                ("rpc_url", models.CharField(max_length=1000)),
                ("bearer", artifactbridge.core.secrets.EncryptedField()),
                ("revision", models.PositiveBigIntegerField(default=1)),
                ("protocol", models.CharField(default="1.0", max_length=5)),
                ("tenant", models.CharField(blank=True, max_length=200)),
                ("can_subscribe", models.BooleanField(default=False)),
                ("is_hermes", models.BooleanField(default=False)),
                ("card", models.JSONField(default=dict)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Executor",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                (
                    "created_at",
                    models.DateTimeField(default=django.utils.timezone.now, editable=False),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("a2a", "A2A agent"),
                            ("fleet", "Fleet receiver"),
                            ("runner", "Cloud runner"),
                        ],
                        max_length=10,
                    ),
                ),
                ("name", models.CharField(max_length=100)),
                ("slots", models.PositiveIntegerField()),
                ("removed_at", models.DateTimeField(blank=True, null=True)),
                ("requests_per_minute", models.PositiveIntegerField()),
                ("recent_requests", models.JSONField(default=dict)),
                ("trouble", models.CharField(blank=True, max_length=20)),
                ("trouble_detail", models.TextField(blank=True)),
                ("failures", models.PositiveIntegerField(default=0)),
                ("retry_at", models.DateTimeField(blank=True, null=True)),
                ("last_contact_at", models.DateTimeField(blank=True, null=True)),
                ("diagnosis", models.JSONField(default=dict)),
                ("check_at", models.DateTimeField(blank=True, db_index=True, null=True)),
                ("proven_revision", models.PositiveBigIntegerField(blank=True, null=True)),
                ("consented_revision", models.PositiveBigIntegerField(blank=True, null=True)),
                ("proof", models.JSONField(default=dict)),
                ("is_draining", models.BooleanField(default=False)),
                ("reservations", models.PositiveBigIntegerField(default=0)),
                ("handshake", models.JSONField(default=dict)),
                (
                    "connection",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="executors.connection",
                    ),
                ),
                (
                    "workspace",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="workspaces.workspace",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Agent",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                (
                    "created_at",
                    models.DateTimeField(default=django.utils.timezone.now, editable=False),
                ),
                ("name", models.CharField(max_length=100)),
                ("name_key", models.CharField(max_length=400)),
                ("description", models.TextField(blank=True)),
                (
                    "credential_hash",
                    models.CharField(blank=True, max_length=64, null=True, unique=True),
                ),
                ("is_paused", models.BooleanField(default=False)),
                ("removed_at", models.DateTimeField(blank=True, null=True)),
                ("last_tool_call_at", models.DateTimeField(blank=True, null=True)),
                (
                    "audience",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="workspaces.audience",
                    ),
                ),
                (
                    "space",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="catalog.space",
                    ),
                ),
                (
                    "workspace",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="workspaces.workspace",
                    ),
                ),
                (
                    "executor",
                    models.OneToOneField(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        to="executors.executor",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("removed_at", None)),
                        fields=("workspace", "name_key"),
                        name="one_agent_per_name",
                    ),
                    models.CheckConstraint(
                        condition=models.Q(("executor", None), ("space", None), _connector="XOR"),
                        name="dedicated_or_pooled",
                    ),
                ],
            },
        ),
    ]
