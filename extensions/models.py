import uuid

from django.db import models


class Extension(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    # The manifest's `id`.
    slug = models.CharField("id", max_length=100, unique=True)
    release = models.ForeignKey("Release", models.SET_NULL, null=True, related_name="+")
    is_enabled = models.BooleanField("enabled", default=True)
    is_system = models.BooleanField("on for everyone", default=False)

    def __str__(self) -> str:
        return self.slug


class Release(models.Model):
    """One version of an extension's files, named by their hash and never changed."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    extension = models.ForeignKey(Extension, models.CASCADE, related_name="releases")
    digest = models.CharField(max_length=64)
    version = models.CharField(max_length=50)
    # Text, because PostgreSQL's JSON type would reorder a tool's parameters.
    manifest = models.TextField()
    is_bundled = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)
    approved_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["extension", "digest"], name="one_release_per_digest")]

    def __str__(self) -> str:
        return f"{self.version} ({self.digest[:8]})"


class ReleaseFile(models.Model):
    release = models.ForeignKey(Release, models.CASCADE, related_name="files")
    path = models.CharField(max_length=255)
    content = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["release", "path"], name="one_file_per_path")]

    def __str__(self) -> str:
        return self.path
