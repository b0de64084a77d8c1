"""What a user does to extensions: installs their own, switches them, and fills in settings."""

from collections.abc import Mapping
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from extensions import registry, releases
from extensions.models import Extension, Policy, Preference, Release, StoredRecord, StoredValue
from extensions.package import Package
from switchboard.accounts.models import User
from switchboard.core import bus, config
from switchboard.core.errors import Conflict, Forbidden, NotFound

MAX_OWN_EXTENSIONS = 50


def _tell_tabs(user: User) -> None:
    bus.tell_user_on_commit(user.pk, "extension.changed", {})


def lock(user: User) -> None:
    """One change at a time for each user, so that counts and quotas hold."""
    User.objects.select_for_update(no_key=True).filter(pk=user.pk).first()


def own_of(user: User) -> QuerySet[Extension]:
    """Without those that are uninstalled, and kept only for what an admin has decided."""
    return Extension.objects.filter(owner=user, release__isnull=False)


def check_installable(user: User, package: Package) -> None:
    manifest = package.manifest
    if Policy.current().user_installs == Policy.UserInstalls.OFF:
        raise Forbidden(_("An admin has switched off users' own extensions."))
    if manifest.tier != "browser":
        raise Forbidden(_("Only an admin can install a {tier} extension.").format(tier=manifest.tier))
    if "page:full" in manifest.permissions:
        raise Forbidden(_("It asks for page:full, which only an admin can grant, in the Django admin."))
    if any(setting.scope == "admin" for setting in manifest.settings.values()):
        raise Forbidden(_("It has settings for an admin to fill in, so an admin must install it."))
    if any(
        each.manifest.id == manifest.id and not each.extension.owner_id
        for each in registry.installed_for(user.pk)
    ):
        raise Conflict(_("This server already has an extension with the id {id}.").format(id=manifest.id))
    if own_of(user).exclude(slug=manifest.id).count() >= MAX_OWN_EXTENSIONS:
        raise Conflict(
            _("You have {limit} extensions of your own. Remove one first.").format(limit=MAX_OWN_EXTENSIONS)
        )


@transaction.atomic
def install(user: User, package: Package) -> Release:
    """Where review is required, an approved release goes on running until the new one is approved."""
    lock(user)
    check_installable(user, package)
    extension, _unused = Extension.objects.get_or_create(slug=package.manifest.id, owner=user)
    release = releases.store(extension, package)
    if release.review == Release.Review.REJECTED:
        raise Forbidden(_("An admin has rejected this release."))
    if (
        release.review == Release.Review.PENDING
        and Policy.current().user_installs == Policy.UserInstalls.ALLOW
    ):
        release.review = Release.Review.CONSENTED
        release.save(update_fields=["review"])
    running = extension.release
    if release.review != Release.Review.PENDING or not (
        running and running.review == Release.Review.APPROVED
    ):
        releases.activate(release)
    earlier = extension.releases.exclude(pk__in=[release.pk, extension.release_id or release.pk])
    earlier.exclude(review=Release.Review.REJECTED).delete()
    releases.log(extension, user.username, "installed", release)
    _tell_tabs(user)
    return release


@transaction.atomic
def uninstall(user: User, extension_id: str) -> None:
    if not (extension := own_of(user).filter(slug=extension_id).select_for_update().first()):
        raise NotFound("extension of your own")
    releases.log(extension, user.username, "uninstalled")
    rejected = extension.releases.filter(review=Release.Review.REJECTED)
    if extension.is_enabled and not rejected.exists():
        extension.delete()
    else:
        # The row stays, or installing it again would undo the admin's decision.
        Extension.objects.filter(pk=extension.pk).update(release=None)
        extension.releases.exclude(pk__in=rejected).delete()
        for model in (Preference, StoredValue, StoredRecord):
            model.objects.filter(extension=extension).delete()
    _tell_tabs(user)


@transaction.atomic
def set_preferences(
    user: User, extension_id: str, *, is_enabled: bool | None, settings: Mapping[str, Any]
) -> None:
    lock(user)
    installed = registry.installed_named(user.pk, extension_id)
    preference: Preference = installed.preference
    if is_enabled is False and installed.extension.is_system:
        raise Forbidden(_("An admin has switched this extension on for everyone."))
    installed.settings.change("user", settings)
    preference.is_enabled = preference.is_enabled if is_enabled is None else is_enabled
    preference.save()
    # One on the server may depend on a shared one in the browser.
    if installed.manifest.tier != "browser" or (is_enabled is not None and not installed.extension.owner_id):
        config.changed()
    _tell_tabs(user)


def report_fault(user: User, extension_id: str, message: str) -> None:
    releases.record_fault(registry.installed_named(user.pk, extension_id).release, user.pk, message)
