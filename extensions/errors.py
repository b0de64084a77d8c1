from switchboard.core.errors import Invalid


class InvalidPackage(Invalid):
    code = "invalid_package"
