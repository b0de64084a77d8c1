import uuid
from functools import lru_cache

from django.conf import settings
from django.contrib.auth.models import Group
from django.db import models

from extensions.manifest import STORED, Manifest

USER = settings.AUTH_USER_MODEL


class Policy(models.Model):
    """One row, for the whole server."""

    class UserInstalls(models.TextChoices):
        ALLOW = "allow", "Allowed: they run in the sandbox, for that user alone"
        REVIEW = "review", "After review: each release waits for an admin's approval"
        OFF = "off", "Off: none can be installed, and those installed do not run"

    user_installs = models.CharField(
        "users' own extensions", max_length=10, choices=UserInstalls, default=UserInstalls.ALLOW
    )
    # Rises with each change that an admin makes, so that open tabs know when to look again.
    revision = models.BigIntegerField(default=0, editable=False)

    class Meta:
        verbose_name = verbose_name_plural = "install policy"

    def __str__(self) -> str:
        return "Install policy"

    @classmethod
    def current(cls) -> Policy:
        return cls.objects.first() or cls(pk=1)


class Configurable(models.Model):
    settings = models.JSONField(default=dict, editable=False)
    # By setting: its encrypted value, and the origins that it was entered for.
    secrets = models.JSONField(default=dict, editable=False)

    class Meta:
        abstract = True


class Extension(Configurable):
    """Its settings are those that an admin fills in."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    # The manifest's `id`.
    slug = models.CharField("id", max_length=100)
    # Set when a user installed it for themselves.
    owner = models.ForeignKey(USER, models.CASCADE, null=True, blank=True, related_name="+")
    release = models.ForeignKey(
        "Release", models.SET_NULL, null=True, related_name="+", verbose_name="running"
    )
    is_enabled = models.BooleanField("enabled", default=True)
    is_system = models.BooleanField(
        "pushed to all", default=False, help_text="On for every user, who cannot switch it off."
    )
    is_for_everyone = models.BooleanField(
        "offered to all", default=False, help_text="On for every user who has not switched it off."
    )
    groups = models.ManyToManyField(
        Group, blank=True, related_name="+", help_text="Offered to their members."
    )

    # Why a sidecar's tools are withdrawn for now. Empty while it is well.
    trouble = models.TextField(blank=True, editable=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["slug"], condition=models.Q(owner=None), name="one_shared_slug"),
            models.UniqueConstraint(fields=["owner", "slug"], name="one_slug_per_owner"),
        ]

    def __str__(self) -> str:
        return f"{self.slug} of {self.owner}" if self.owner_id else self.slug


class Release(models.Model):
    """One version of an extension's files, named by their hash and never changed."""

    class Review(models.TextChoices):
        PENDING = "pending", "Awaits review"
        CONSENTED = "consented", "Accepted by its user"
        APPROVED = "approved", "Approved"
        REJECTED = "rejected", "Rejected"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    extension = models.ForeignKey(Extension, models.CASCADE, related_name="releases")
    digest = models.CharField(max_length=64)
    version = models.CharField(max_length=50)
    # Text, because PostgreSQL's JSON type would reorder a tool's parameters.
    manifest_json = models.TextField()
    review = models.CharField(max_length=10, choices=Review, default=Review.PENDING)
    is_bundled = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["extension", "digest"], name="one_release_per_digest")]

    def __str__(self) -> str:
        return f"{self.version} ({self.digest[:8]})"

    @property
    def manifest(self) -> Manifest:
        return manifest_of(self.pk)

    def read_files(self) -> dict[str, bytes]:
        return {path: bytes(content) for path, content in self.files.values_list("path", "content")}


@lru_cache(2048)
def manifest_of(release_id: uuid.UUID) -> Manifest:
    """A release never changes, so every user can share one reading of it."""
    return Manifest.model_validate_json(
        Release.objects.values_list("manifest_json", flat=True).get(pk=release_id), context=STORED
    )


class ReleaseFile(models.Model):
    release = models.ForeignKey(Release, models.CASCADE, related_name="files")
    path = models.CharField(max_length=255)
    content = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["release", "path"], name="one_file_per_path")]

    def __str__(self) -> str:
        return self.path


class Preference(Configurable):
    """One user's choices for one extension."""

    extension = models.ForeignKey(Extension, models.CASCADE, related_name="preferences")
    user = models.ForeignKey(USER, models.CASCADE, related_name="+", db_index=False)
    is_enabled = models.BooleanField(default=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "extension"], name="one_preference_per_user")]

    def __str__(self) -> str:
        return f"{self.extension} for {self.user}"


class StoredValue(models.Model):
    """What an extension keeps for one user under `storage:user`."""

    extension = models.ForeignKey(Extension, models.CASCADE, related_name="+")
    user = models.ForeignKey(USER, models.CASCADE, related_name="+", db_index=False)
    key = models.CharField(max_length=200)
    value_json = models.TextField()
    size = models.IntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "extension", "key"], name="one_value_per_key")]

    def __str__(self) -> str:
        return self.key


class StoredRecord(models.Model):
    """A large value under `storage:user`, which is read only when it is asked for."""

    extension = models.ForeignKey(Extension, models.CASCADE, related_name="+")
    user = models.ForeignKey(USER, models.CASCADE, related_name="+", db_index=False)
    key = models.CharField(max_length=200)
    revision = models.CharField(max_length=16)
    size = models.IntegerField()
    summary_json = models.TextField()
    value_json = models.TextField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["user", "extension", "key"], name="one_stored_record_per_key")
        ]

    def __str__(self) -> str:
        return self.key


class Fault(models.Model):
    """An error of an extension. One that was no user's doing, such as a sidecar's crash, has no user."""

    extension = models.ForeignKey(Extension, models.CASCADE, related_name="faults")
    user = models.ForeignKey(USER, models.CASCADE, null=True, related_name="+")
    version = models.CharField(max_length=50)
    message = models.TextField()
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.message


class Step(models.Model):
    """Something that was done to an extension. Names are copied, so that it outlives both."""

    extension = models.CharField(max_length=300, db_index=True)
    actor = models.CharField(max_length=150)
    action = models.CharField(max_length=30)
    detail = models.TextField(blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        verbose_name = "log entry"
        verbose_name_plural = "log"

    def __str__(self) -> str:
        return f"{self.actor} {self.action} {self.extension}"


class McpListing(models.Model):
    """The tools that an MCP server last listed: to everyone or, behind OAuth, to one user."""

    extension = models.ForeignKey(Extension, models.CASCADE, related_name="+")
    user = models.ForeignKey(USER, models.CASCADE, null=True, related_name="+")
    # By tool. Null once a user's listing is too old to go by.
    fingerprints = models.JSONField(null=True)
    # The release that would put them all on offer.
    proposal = models.ForeignKey(Release, models.SET_NULL, null=True, related_name="+")
    listed_at = models.DateTimeField(auto_now=True)

    def __str__(self) -> str:
        return f"Tools of {self.extension}"


class OAuthRecord(models.Model):
    """One user's tokens, client registration or unfinished sign-in at an MCP server, encrypted."""

    extension = models.ForeignKey(Extension, models.CASCADE, related_name="+")
    user = models.ForeignKey(USER, models.CASCADE, related_name="+", db_index=False)
    key = models.CharField(max_length=128)
    value = models.TextField()
    expires_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["user", "extension", "key"], name="one_record_per_key")
        ]

    def __str__(self) -> str:
        return self.key
