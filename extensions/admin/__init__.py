from extensions.admin import extensions, records, releases  # noqa: F401
