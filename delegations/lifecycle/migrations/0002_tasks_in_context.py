from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("catalog", "0001_initial"),
        ("executors", "0001_initial"),
        ("lifecycle", "0001_initial"),
        ("rooms", "0001_initial"),
        ("workspaces", "0001_initial"),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name="delegation",
            name="lifecycle_d_context_a757fc_idx",
        ),
        migrations.AddIndex(
            model_name="delegation",
            index=models.Index(
                fields=["context_id", "room", "created_at"], name="tasks_in_context"
            ),
        ),
    ]
