from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("chat", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="providermodel",
            name="pricing",
            field=models.JSONField(editable=False, null=True),
        ),
    ]
