import uuid
from decimal import Decimal

import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import chat.models.files
import chat.models.shares


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0002_invitations_and_provided_rights"),
        ("accounts", "__first__"),
        ("auth", "0012_alter_user_first_name_max_length"),
        ("chat", "0001_initial"),
    ]

    operations = [
        migrations.AlterModelOptions(
            name="providerkey",
            options={"ordering": ["position", "pk"], "verbose_name": "key"},
        ),
        migrations.AddField(
            model_name="conversation",
            name="deleted_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="conversation",
            name="expires_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="conversation",
            name="forked_from_id",
            field=models.UUIDField(null=True),
        ),
        migrations.AddField(
            model_name="conversation",
            name="has_provisional_title",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="conversation",
            name="is_archived",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="conversation",
            name="is_pinned",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="conversation",
            name="is_temporary",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="conversation",
            name="is_unread",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="conversation",
            name="parameters",
            field=models.JSONField(default=dict),
        ),
        migrations.AddField(
            model_name="conversation",
            name="tags",
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name="message",
            name="chosen_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="message",
            name="comparison_id",
            field=models.UUIDField(null=True),
        ),
        migrations.AddField(
            model_name="message",
            name="edited_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="message",
            name="instruction",
            field=models.TextField(blank=True, default=""),
        ),
        migrations.AddField(
            model_name="message",
            name="revises_id",
            field=models.UUIDField(null=True),
        ),
        migrations.AddField(
            model_name="message",
            name="routing",
            field=models.JSONField(default=dict),
        ),
        migrations.AddField(
            model_name="provider",
            name="allowed_models",
            field=models.CharField(
                blank=True,
                help_text="Names with commas between them, where * stands for anything. Leave it empty for all.",
                max_length=10000,
            ),
        ),
        migrations.AddField(
            model_name="provider",
            name="is_restricted",
            field=models.BooleanField(default=False, verbose_name="only for these groups"),
        ),
        migrations.AddField(
            model_name="provider",
            name="options",
            field=models.JSONField(blank=True, default=dict),
        ),
        migrations.AddField(
            model_name="providerkey",
            name="is_pinned",
            field=models.BooleanField(
                default=False, help_text="Tried before the others.", verbose_name="pinned"
            ),
        ),
        migrations.AddField(
            model_name="providerkey",
            name="label",
            field=models.CharField(blank=True, max_length=100),
        ),
        migrations.AddField(
            model_name="providerkey",
            name="model_patterns",
            field=models.CharField(
                blank=True,
                help_text="Names with commas between them, where * stands for anything. Any key may serve them.",
                max_length=2000,
                verbose_name="first for models",
            ),
        ),
        migrations.AddField(
            model_name="providermodel",
            name="cached_input_price",
            field=models.DecimalField(
                blank=True,
                decimal_places=6,
                max_digits=12,
                null=True,
                validators=[django.core.validators.MinValueValidator(Decimal("0"))],
                verbose_name="cached input price",
            ),
        ),
        migrations.AddField(
            model_name="providermodel",
            name="context_window_override",
            field=models.PositiveIntegerField(blank=True, null=True, verbose_name="context window"),
        ),
        migrations.AddField(
            model_name="providermodel",
            name="details",
            field=models.JSONField(default=dict, editable=False),
        ),
        migrations.AddField(
            model_name="providermodel",
            name="efforts",
            field=models.JSONField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="providermodel",
            name="efforts_override",
            field=models.JSONField(blank=True, null=True, verbose_name="reasoning efforts"),
        ),
        migrations.AddField(
            model_name="providermodel",
            name="input_price",
            field=models.DecimalField(
                blank=True,
                decimal_places=6,
                max_digits=12,
                null=True,
                validators=[django.core.validators.MinValueValidator(Decimal("0"))],
                verbose_name="input price",
            ),
        ),
        migrations.AddField(
            model_name="providermodel",
            name="is_embedding",
            field=models.BooleanField(default=False, verbose_name="for embeddings"),
        ),
        migrations.AddField(
            model_name="providermodel",
            name="is_restricted",
            field=models.BooleanField(default=False, verbose_name="only for these groups"),
        ),
        migrations.AddField(
            model_name="providermodel",
            name="output_price",
            field=models.DecimalField(
                blank=True,
                decimal_places=6,
                max_digits=12,
                null=True,
                validators=[django.core.validators.MinValueValidator(Decimal("0"))],
                verbose_name="output price",
            ),
        ),
        migrations.AddField(
            model_name="providermodel",
            name="sees_images",
            field=models.BooleanField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="providermodel",
            name="sees_images_override",
            field=models.BooleanField(blank=True, null=True, verbose_name="sees images"),
        ),
        migrations.AddField(
            model_name="usagerecord",
            name="is_estimated",
            field=models.BooleanField(default=False),
        ),
        migrations.CreateModel(
            name="Budget",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "is_per_person",
                    models.BooleanField(
                        default=False,
                        help_text="For a group or for everyone: each gets this much. Otherwise they share it.",
                        verbose_name="for each person",
                    ),
                ),
                (
                    "limit",
                    models.DecimalField(
                        decimal_places=4,
                        max_digits=17,
                        validators=[django.core.validators.MinValueValidator(Decimal("0"))],
                    ),
                ),
                (
                    "unit",
                    models.CharField(
                        choices=[("money", "US dollars"), ("tokens", "Tokens")],
                        default="money",
                        max_length=10,
                    ),
                ),
                (
                    "period",
                    models.CharField(
                        choices=[("day", "Day"), ("month", "Month")],
                        default="month",
                        help_text="In UTC.",
                        max_length=10,
                    ),
                ),
                (
                    "group",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="auth.group",
                    ),
                ),
                (
                    "token",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="accounts.apitoken",
                        verbose_name="API token",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Fallback",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("position", models.IntegerField(default=0, help_text="The lowest is tried first.")),
                (
                    "model",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="fallbacks",
                        to="chat.providermodel",
                    ),
                ),
                (
                    "substitute",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="chat.providermodel"
                    ),
                ),
            ],
            options={
                "ordering": ["position", "pk"],
            },
        ),
        migrations.CreateModel(
            name="File",
            fields=[
                (
                    "id",
                    models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False),
                ),
                ("name", models.CharField(max_length=255)),
                ("media_type", models.CharField(max_length=255)),
                ("size", models.BigIntegerField()),
                ("original", models.FileField(upload_to=chat.models.files.stored_name)),
                ("extract", models.FileField(blank=True, upload_to=chat.models.files.stored_name)),
                ("problem", models.CharField(blank=True, max_length=20)),
                ("width", models.IntegerField(null=True)),
                ("height", models.IntegerField(null=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Folder",
            fields=[
                (
                    "id",
                    models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False),
                ),
                ("name", models.CharField(max_length=100)),
                ("model", models.TextField(blank=True)),
                ("system_prompt", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Import",
            fields=[
                (
                    "id",
                    models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False),
                ),
                ("name", models.CharField(max_length=255)),
                ("size", models.BigIntegerField()),
                ("received", models.BigIntegerField(default=0)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("uploading", "Uploading"),
                            ("waiting", "Waiting"),
                            ("running", "Running"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                        ],
                        default="uploading",
                        max_length=20,
                    ),
                ),
                ("language", models.CharField(max_length=20)),
                ("attempts", models.IntegerField(default=0)),
                ("report", models.JSONField(default=dict)),
                ("error", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="KeyState",
            fields=[
                ("fingerprint", models.CharField(max_length=64, primary_key=True, serialize=False)),
                (
                    "setback",
                    models.CharField(
                        choices=[
                            ("rate_limited", "Rate Limited"),
                            ("out_of_credit", "Out Of Credit"),
                            ("refused", "Refused"),
                        ],
                        max_length=20,
                    ),
                ),
                ("until", models.DateTimeField()),
                ("is_certain", models.BooleanField()),
                ("model", models.TextField(blank=True)),
            ],
        ),
        migrations.CreateModel(
            name="Persona",
            fields=[
                (
                    "id",
                    models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False),
                ),
                ("slug", models.CharField(editable=False, max_length=60, unique=True)),
                ("name", models.CharField(max_length=100)),
                ("description", models.CharField(blank=True, max_length=300)),
                ("system_prompt", models.TextField(blank=True)),
                ("model", models.CharField(max_length=500)),
                ("parameters", models.JSONField(default=dict)),
                ("tools", models.JSONField(default=None, null=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("groups", models.ManyToManyField(blank=True, related_name="+", to="auth.group")),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Retention",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "chat_days",
                    models.PositiveIntegerField(
                        blank=True,
                        help_text="Since a chat's last message. Its files and links go with it.",
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(36500),
                        ],
                        verbose_name="days for chats",
                    ),
                ),
                (
                    "usage_days",
                    models.PositiveIntegerField(
                        blank=True,
                        help_text="At least 32, which monthly budgets need.",
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(32),
                            django.core.validators.MaxValueValidator(36500),
                        ],
                        verbose_name="days for usage records",
                    ),
                ),
                (
                    "audit_days",
                    models.PositiveIntegerField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(36500),
                        ],
                        verbose_name="days for tool calls and extensions' errors",
                    ),
                ),
            ],
            options={
                "verbose_name": "retention periods",
                "verbose_name_plural": "retention periods",
            },
        ),
        migrations.CreateModel(
            name="SearchChange",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("source_id", models.UUIDField()),
            ],
        ),
        migrations.CreateModel(
            name="SearchEntry",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("source_id", models.UUIDField(db_index=True)),
                ("conversation_id", models.UUIDField()),
                ("volume_id", models.BigIntegerField()),
                ("is_title", models.BooleanField()),
                ("created_at", models.DateTimeField()),
                ("folded_text", models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name="SearchVolume",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("user_id", models.UUIDField(db_index=True)),
                ("period", models.IntegerField()),
                ("size", models.IntegerField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name="Share",
            fields=[
                (
                    "id",
                    models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False),
                ),
                (
                    "token",
                    models.CharField(
                        default=chat.models.shares.new_token, editable=False, max_length=32, unique=True
                    ),
                ),
                ("title", models.CharField(blank=True, max_length=200)),
                ("message_count", models.IntegerField()),
                ("image_ids", models.JSONField(default=list)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "conversation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="chat.conversation"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="TitlePolicy",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("model", models.TextField(blank=True)),
            ],
        ),
        migrations.CreateModel(
            name="Tally",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("person", models.CharField(blank=True, max_length=36)),
                ("first_day", models.DateField()),
                ("spent", models.DecimalField(decimal_places=10, max_digits=25)),
                (
                    "budget",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="chat.budget",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("budget", "person", "first_day"), name="one_tally")
                ],
            },
        ),
        migrations.CreateModel(
            name="FileUse",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "conversation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="chat.conversation"
                    ),
                ),
                (
                    "file",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="uses",
                        to="chat.file",
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("file", "conversation"), name="one_use")],
            },
        ),
        migrations.CreateModel(
            name="SharePage",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.IntegerField()),
                ("messages", models.TextField()),
                (
                    "share",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="pages",
                        to="chat.share",
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("share", "number"), name="share_page_order")],
            },
        ),
        migrations.CreateModel(
            name="Hold",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("request", models.UUIDField(db_index=True)),
                ("amount", models.DecimalField(decimal_places=10, max_digits=25)),
                ("advance", models.DecimalField(decimal_places=10, max_digits=25)),
                ("expires_at", models.DateTimeField()),
                (
                    "tally",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="holds", to="chat.tally"
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="provider",
            name="groups",
            field=models.ManyToManyField(blank=True, related_name="+", to="auth.group"),
        ),
        migrations.AddField(
            model_name="provider",
            name="sole_user",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
                verbose_name="only for this user",
            ),
        ),
        migrations.AddField(
            model_name="providermodel",
            name="groups",
            field=models.ManyToManyField(blank=True, related_name="+", to="auth.group"),
        ),
        migrations.AddIndex(
            model_name="message",
            index=models.Index(fields=["conversation", "parent_id"], name="versions"),
        ),
        migrations.AddIndex(
            model_name="usagerecord",
            index=models.Index(fields=["created_at"], name="usage_by_time"),
        ),
        migrations.AddField(
            model_name="conversation",
            name="folder",
            field=models.ForeignKey(
                blank=True,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="conversations",
                to="chat.folder",
            ),
        ),
        migrations.AddIndex(
            model_name="conversation",
            index=models.Index(
                condition=models.Q(("is_pinned", True)), fields=["user", "-updated_at"], name="pinned"
            ),
        ),
        migrations.AddIndex(
            model_name="conversation",
            index=models.Index(
                condition=models.Q(("is_archived", True)), fields=["user", "-updated_at"], name="archived"
            ),
        ),
        migrations.AddIndex(
            model_name="conversation",
            index=models.Index(
                condition=models.Q(("folder__isnull", False)), fields=["folder", "-updated_at"], name="filed"
            ),
        ),
        migrations.AddIndex(
            model_name="conversation",
            index=models.Index(
                condition=models.Q(("deleted_at__isnull", False)), fields=["deleted_at"], name="deleted"
            ),
        ),
        migrations.AddIndex(
            model_name="conversation",
            index=models.Index(
                condition=models.Q(("expires_at__isnull", False)), fields=["expires_at"], name="expiring"
            ),
        ),
    ]
