import uuid

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import artifactbridge.core.secrets
import artifactbridge.workspaces.models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("catalog", "0001_initial"),
        ("executors", "0001_initial"),
        ("rooms", "0001_initial"),
        ("workspaces", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Holder",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("alive_until", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="Delegation",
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
                ("origin_id", models.UUIDField(blank=True, null=True)),
                ("exchange", models.JSONField(default=list)),
                ("document_ids", models.JSONField(default=list)),
                ("writable_document_ids", models.JSONField(default=list)),
                ("destination_folder_id", models.UUIDField(blank=True, null=True)),
                ("created_document_ids", models.JSONField(default=list)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("sending", "Sending"),
                            ("delivery_uncertain", "Delivery uncertain"),
                            ("running", "Running"),
                            ("rechecking", "Rechecking"),
                            ("needs_input", "Needs input"),
                            ("answered", "Answered"),
                            ("failed", "Failed"),
                            ("canceled", "Canceled"),
                        ],
                        default="queued",
                        max_length=20,
                    ),
                ),
                ("note", models.CharField(blank=True, max_length=64)),
                (
                    "stop",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("not_running", "Nothing was running"),
                            ("requested", "Asked to stop; not confirmed"),
                            ("stopped", "Agent stopped"),
                            ("may_be_running", "Agent may still be running"),
                            ("released", "Slot released; agent may still be running"),
                        ],
                        max_length=20,
                    ),
                ),
                ("generation", models.PositiveIntegerField(default=1)),
                ("attempt", models.PositiveIntegerField(default=0)),
                ("holds_slot", models.BooleanField(default=False)),
                ("has_arrived", models.BooleanField(default=False)),
                ("context_id", models.CharField(blank=True, max_length=500)),
                ("task_id", models.CharField(blank=True, max_length=500)),
                ("resumed_task_id", models.CharField(blank=True, max_length=500)),
                ("question_message_id", models.CharField(blank=True, max_length=500)),
                ("detail", models.TextField(blank=True)),
                ("past_task_ids", models.JSONField(default=list)),
                ("queue_rank", models.BigIntegerField(blank=True, null=True)),
                ("holder_id", models.UUIDField(blank=True, null=True)),
                ("check_at", models.DateTimeField(blank=True, null=True)),
                ("check_is_urgent", models.BooleanField(default=False)),
                ("checks", models.PositiveIntegerField(default=0)),
                ("started_at", models.DateTimeField(blank=True, null=True)),
                ("sent_at", models.DateTimeField(blank=True, null=True)),
                ("finished_at", models.DateTimeField(blank=True, null=True)),
                ("last_activity", models.CharField(blank=True, max_length=100)),
                ("last_activity_at", models.DateTimeField(blank=True, null=True)),
                ("writes", models.PositiveIntegerField(default=0)),
                (
                    "agent",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="delegations",
                        to="executors.agent",
                    ),
                ),
                (
                    "card",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="rooms.event",
                    ),
                ),
                (
                    "connection",
                    models.ForeignKey(
                        blank=True,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="executors.connection",
                    ),
                ),
                (
                    "executor",
                    models.ForeignKey(
                        blank=True,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="executors.executor",
                    ),
                ),
                (
                    "follows",
                    models.ForeignKey(
                        blank=True,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="lifecycle.delegation",
                    ),
                ),
                (
                    "outcome",
                    models.ForeignKey(
                        blank=True,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="rooms.event",
                    ),
                ),
                (
                    "question",
                    models.ForeignKey(
                        blank=True,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="rooms.event",
                    ),
                ),
                (
                    "replaces",
                    models.OneToOneField(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="replacement",
                        to="lifecycle.delegation",
                    ),
                ),
                (
                    "request",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="rooms.event",
                    ),
                ),
                (
                    "room",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="delegations",
                        to="rooms.room",
                    ),
                ),
                (
                    "room_space",
                    models.ForeignKey(
                        blank=True,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="catalog.space",
                    ),
                ),
                (
                    "sender",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="workspaces.member",
                    ),
                ),
                (
                    "space",
                    models.ForeignKey(
                        blank=True,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="catalog.space",
                    ),
                ),
                (
                    "workspace",
                    artifactbridge.workspaces.models.WorkspaceKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="workspaces.workspace",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Assignment",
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
                ("attempt", models.PositiveIntegerField()),
                ("slot", models.PositiveIntegerField()),
                ("envelope", models.JSONField()),
                ("control_credential", artifactbridge.core.secrets.EncryptedField()),
                ("control_hash", models.CharField(max_length=64, unique=True)),
                ("is_started", models.BooleanField(default=False)),
                ("report_sequence", models.PositiveBigIntegerField(default=0)),
                (
                    "delegation",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="lifecycle.delegation",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Step",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("transition", "Transition"),
                            ("tool", "Tool"),
                            ("refusal", "Refusal"),
                        ],
                        max_length=10,
                    ),
                ),
                ("generation", models.PositiveIntegerField()),
                ("name", models.CharField(max_length=100)),
                ("label", models.CharField(max_length=100)),
                ("code", models.CharField(blank=True, max_length=64)),
                ("evidence", models.TextField(blank=True)),
                ("arguments", models.JSONField(blank=True, null=True)),
                ("document_id", models.UUIDField(blank=True, null=True)),
                (
                    "delegation",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="steps",
                        to="lifecycle.delegation",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="TaskToken",
            fields=[
                ("token_hash", models.CharField(max_length=64, primary_key=True, serialize=False)),
                ("generation", models.PositiveIntegerField()),
                ("expires_at", models.DateTimeField()),
                ("revoked_as", models.CharField(blank=True, max_length=30)),
                (
                    "delegation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="tokens",
                        to="lifecycle.delegation",
                    ),
                ),
            ],
        ),
        migrations.AddIndex(
            model_name="delegation",
            index=models.Index(
                fields=["workspace", "-created_at"], name="lifecycle_d_workspa_66f22b_idx"
            ),
        ),
        migrations.AddIndex(
            model_name="delegation",
            index=models.Index(
                fields=["workspace", "state", "-created_at"], name="lifecycle_d_workspa_a91354_idx"
            ),
        ),
        migrations.AddIndex(
            model_name="delegation",
            index=models.Index(
                fields=["room", "-created_at"], name="lifecycle_d_room_id_fb01b8_idx"
            ),
        ),
        migrations.AddIndex(
            model_name="delegation",
            index=models.Index(
                fields=["agent", "-created_at", "state"], name="lifecycle_d_agent_i_81504c_idx"
            ),
        ),
        migrations.AddIndex(
            model_name="delegation",
            index=models.Index(
                fields=["sender", "-created_at", "state"], name="lifecycle_d_sender__b6cffd_idx"
            ),
        ),
        migrations.AddIndex(
            model_name="delegation",
            index=models.Index(fields=["context_id"], name="lifecycle_d_context_a757fc_idx"),
        ),
        migrations.AddIndex(
            model_name="delegation",
            index=models.Index(
                condition=models.Q(("finished_at__isnull", False)),
                fields=["executor", "-finished_at"],
                name="recent_outcomes",
            ),
        ),
        migrations.AddIndex(
            model_name="delegation",
            index=models.Index(
                condition=models.Q(("finished_at", None)), fields=["room"], name="open_tasks"
            ),
        ),
        migrations.AddIndex(
            model_name="delegation",
            index=models.Index(
                condition=models.Q(("holds_slot", True)),
                fields=["executor", "check_at"],
                name="held_slots",
            ),
        ),
        migrations.AddIndex(
            model_name="delegation",
            index=models.Index(
                condition=models.Q(("queue_rank__isnull", False)),
                fields=["executor", "queue_rank"],
                name="queued_tasks",
            ),
        ),
        migrations.AddIndex(
            model_name="delegation",
            index=models.Index(
                condition=models.Q(("check_at__isnull", False)),
                fields=["check_at"],
                name="due_checks",
            ),
        ),
        migrations.AddIndex(
            model_name="delegation",
            index=models.Index(
                condition=models.Q(("holder_id__isnull", False)),
                fields=["holder_id"],
                name="held_calls",
            ),
        ),
        migrations.AddIndex(
            model_name="delegation",
            index=models.Index(
                condition=models.Q(("origin_id__isnull", False)),
                fields=["origin_id", "-created_at"],
                name="tasks_by_origin",
            ),
        ),
        migrations.AddConstraint(
            model_name="delegation",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("state", "canceled"),
                    models.Q(
                        ("holds_slot", True),
                        ("state__in", ["delivery_uncertain", "rechecking", "running", "sending"]),
                    ),
                    models.Q(
                        models.Q(
                            (
                                "state__in",
                                ["delivery_uncertain", "rechecking", "running", "sending"],
                            ),
                            _negated=True,
                        ),
                        ("holds_slot", False),
                    ),
                    _connector="OR",
                ),
                name="slot_follows_state",
            ),
        ),
        migrations.AddConstraint(
            model_name="assignment",
            constraint=models.UniqueConstraint(
                fields=("delegation", "attempt"), name="one_per_attempt"
            ),
        ),
        migrations.AddIndex(
            model_name="step",
            index=models.Index(fields=["delegation", "at"], name="lifecycle_s_delegat_b3afbe_idx"),
        ),
        migrations.AddConstraint(
            model_name="tasktoken",
            constraint=models.UniqueConstraint(
                condition=models.Q(("revoked_as", "")),
                fields=("delegation", "generation"),
                name="one_live_token_per_generation",
            ),
        ),
    ]
