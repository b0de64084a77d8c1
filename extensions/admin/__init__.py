from extensions.admin import extensions, policy_and_log, releases  # noqa: F401
