from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("library", "0002_search_index"),
        ("workspaces", "0001_initial"),
    ]

    operations = [
        migrations.RemoveConstraint(
            model_name="document",
            name="one_document_per_external_id",
        ),
        migrations.AddConstraint(
            model_name="document",
            constraint=models.UniqueConstraint(
                condition=models.Q(("external_id__gt", "")),
                fields=("owner", "external_id"),
                name="one_document_per_external_id",
            ),
        ),
    ]
