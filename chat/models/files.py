import uuid
from typing import Any

from django.conf import settings
from django.db import models, transaction
from django.db.models.signals import post_delete
from django.dispatch import receiver
from django.utils import timezone

from chat.models.conversations import Conversation
from chat.parts import Attachment


def stored_name(file: File, name: str) -> str:
    """Nothing that a user typed reaches the file system."""
    return f"{file.user_id}/{file.pk}.{name}"


class File(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    name = models.CharField(max_length=255)
    # An image's type is read from its bytes. Any other is a guess from the name.
    media_type = models.CharField(max_length=255)
    size = models.BigIntegerField()
    original = models.FileField(upload_to=stored_name)
    # What a model gets: the text, or the image sized down. Empty until it is first needed.
    extract = models.FileField(upload_to=stored_name, blank=True)
    # Why an imported file has no extract, as a key of `extraction.CAUSES`.
    problem = models.CharField(max_length=20, blank=True)
    # Of the extract, if it is an image.
    width = models.IntegerField(null=True)
    height = models.IntegerField(null=True)
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return str(self.id)

    def as_part(self) -> Attachment:
        return Attachment(
            id=str(self.pk),
            name=self.name,
            media_type=self.media_type,
            size=self.size,
            width=self.width,
            height=self.height,
        )

    def delete_bytes(self) -> None:
        for stored in (self.original, self.extract):
            stored.delete(save=False)


class FileUse(models.Model):
    """A message of this conversation holds the file."""

    file = models.ForeignKey(File, models.CASCADE, related_name="uses", db_index=False)
    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["file", "conversation"], name="one_use")]

    def __str__(self) -> str:
        return str(self.file_id)


@receiver(post_delete, sender=FileUse)
def _delete_file_with_its_last_use(instance: FileUse, origin: Any, **_: Any) -> None:
    """Only when the use goes with its conversation. One that is deleted by itself leaves an upload."""
    if getattr(origin, "model", None) is not FileUse:
        File.objects.filter(pk=instance.file_id, uses=None).delete()


@receiver(post_delete, sender=File)
def _delete_bytes_with_their_file(instance: File, **_: Any) -> None:
    transaction.on_commit(instance.delete_bytes, robust=True)
