"""manifest.json: what an extension is, what it offers and what it asks for."""

from typing import Annotated, Any, Literal

from django.utils.translation import gettext as _
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    TypeAdapter,
    ValidationError,
    ValidationInfo,
    model_validator,
)
from semantic_version.base import NpmSpec, Version

from extensions import permissions
from extensions.disagreements import disagreements_in
from extensions.errors import InvalidPackage
from extensions.runtimes.sidecar.entry import Command, Image, Url, read_entry
from switchboard.core import jsonio
from switchboard.core.errors import InvalidJson
from switchboard.core.outbound import check_base_url
from switchboard.core.shapes import problems_in
from tools.schemas import check_schema

MAX_SETTING_CHARACTERS = 100_000
# The context in which a release's manifest is read again.
STORED = "stored"


def _check_version(version: str) -> str:
    try:
        Version(version)
    except ValueError:
        raise ValueError("must be three numbers, as in 1.0.0") from None
    return version


def _check_range(versions: str) -> str:
    try:
        NpmSpec(versions)
    except ValueError, AttributeError:
        raise ValueError("must be a range of versions, as in ^1.2.0, >=1.0.0 <3.0.0 or *") from None
    return versions


Tier = Literal["browser", "starlark", "sidecar"]


def _check_new_schema(schema: dict[str, Any], info: ValidationInfo) -> dict[str, Any]:
    """That of a stored release has passed before, and a check takes milliseconds for each tool."""
    return schema if info.context == STORED else check_schema(schema)


ExtensionId = Annotated[str, Field(pattern=f"^{permissions.EXTENSION_ID}$", max_length=100)]
Mode = Annotated[
    str, Field(pattern=f"^({permissions.EXTENSION_ID}/)?{permissions.EXTENSION_ID}$", max_length=201)
]
Permission = Annotated[str, Field(max_length=200), AfterValidator(permissions.check_permission)]
VersionRange = Annotated[str, Field(max_length=100), AfterValidator(_check_range)]
Label = Annotated[str, Field(min_length=1, max_length=100)]
Name = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_.-]*$", max_length=100)]
EventPattern = Annotated[str, Field(pattern=f"^{permissions.EVENT_PATTERN}$", max_length=200)]
HeaderName = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9-]*$", max_length=100)]
HeaderText = Annotated[str, Field(pattern=r"^[ -~]*$", max_length=500)]
DOMAIN = r"^((https?|wss?)://)?(\*\.)?[A-Za-z0-9][A-Za-z0-9.-]{0,250}(:([0-9]{1,5}|\*))?(/[A-Za-z0-9._~/@%-]{0,200})?$"
Domains = Annotated[list[Annotated[str, Field(pattern=DOMAIN)]], Field(max_length=50)]
Value = bool | str | int | float | None


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid", strict=True, frozen=True, serialize_by_alias=True, use_attribute_docstrings=True
    )


class AppSection(Section):
    """The page that an MCP server shows for a tool."""

    uri: str = Field(pattern=r"^ui://\S+$", max_length=500)
    csp: dict[Literal["connectDomains", "resourceDomains", "frameDomains", "baseUriDomains"], Domains] = {}
    """The only addresses that it can reach."""


class Approval(Section):
    """What the prompt says before a call. It shows the exact arguments too."""

    question: str = Field(default="", max_length=300)
    """In plain words, with `{name}` for an argument, as in "Drain the node {node}?"."""
    warnings: dict[str, Annotated[str, Field(max_length=300)]] = Field(default={}, max_length=20)
    """By argument. Each is shown if that argument is given, and is not false."""
    always: bool = False
    """Every call asks, and the user cannot allow it for a chat or for good."""


class ToolSection(Section):
    name: str = Field(pattern=r"^\S+$", max_length=128)
    description: str = Field("", max_length=4000)
    parameters: Annotated[dict[str, Any], AfterValidator(_check_new_schema)] = {}
    """A JSON Schema for the arguments."""
    tier: Tier | None = None
    read_only: bool = False
    """It changes nothing, and takes no address from the model."""
    proposes: bool = False
    """It only prepares a change, which the user must still accept."""
    internal: bool = False
    """No model is offered it. Extensions that depend on this one call it."""
    needs: ExtensionId | None = None
    """A browser tool is offered only while this optional dependency is on."""
    approval: Approval = Approval()
    timeout: float = Field(30, gt=0, le=3600)
    """In seconds."""
    annotations: dict[str, bool | str] = {}
    """What an MCP server says of it."""
    visibility: list[Literal["model", "app"]] = ["model", "app"]
    """Who may call an MCP server's tool."""
    app: AppSection | None = None


class Hook(Section):
    priority: int = 50
    """Lower runs first."""
    is_async: bool = Field(True, alias="async")
    """When false, the event waits for the handler, which may change or reject it."""


class Surface(Section):
    id: ExtensionId
    label: Label
    icon: str = Field("", max_length=100)
    regions: list[Literal[permissions.SURFACE_REGIONS]] = ["surface-main"]  # type: ignore[valid-type]
    default: bool = False
    group: str = Field("", max_length=100)
    """The name of a mode to share. Surfaces with one group, of any extensions, are that mode's tabs."""
    priority: int = 50
    """Among those tabs, lower comes first."""


class Setting(Section):
    type: Literal["boolean", "string", "number", "choice", "secret"]
    label: str = Field("", max_length=100)
    description: str = Field("", max_length=1000)
    default: Value = None
    choices: list[Label] = Field([], max_length=200)
    multiline: bool = False
    scope: Literal["user", "admin"] = "user"
    """Who fills it in."""

    def problem_with(self, value: Any) -> str | None:
        match self.type:
            case "boolean" if not isinstance(value, bool):
                return _("must be true or false")
            case "number" if isinstance(value, bool) or not isinstance(value, int | float):
                return _("must be a number")
            case "choice" if value not in self.choices:
                return _("must be one of {choices}").format(choices=", ".join(self.choices))
            case "string" | "secret" if not isinstance(value, str) or len(value) > MAX_SETTING_CHARACTERS:
                return _("must be text of at most {limit:,} characters").format(limit=MAX_SETTING_CHARACTERS)
            case "secret" if self.multiline:
                is_plain = value.isascii() and "".join(value.split()).isprintable()
                return (
                    None if is_plain else _("must be plain ASCII; check for a stray character from pasting")
                )
            case "secret" if not (value.strip().isascii() and value.strip().isprintable()):
                return _("must be one line of plain ASCII; check for a stray character from pasting")
        return None

    @model_validator(mode="after")
    def agrees_with_its_type(self) -> Setting:
        if (self.type == "choice") != bool(self.choices):
            raise ValueError('"choices" goes with the type "choice", which needs at least one')
        if self.default is not None and self.type == "secret":
            raise ValueError("a secret cannot have a default")
        if self.default is not None and (problem := self.problem_with(self.default)):
            raise ValueError(f"the default {problem}")
        return self


class SignIn(Section):
    """The server posts settings as JSON, and sends the token that it gets back as the secret."""

    path: str = Field(pattern=r"^(/[A-Za-z0-9_-][A-Za-z0-9_.-]*)+/?$", max_length=200)
    fields: dict[Label, Name] = Field(min_length=1, max_length=10)
    """Each field of the request, and the string or secret setting that fills it."""
    token: Label = "token"
    """The field of the reply that holds it."""


class Connection(Section):
    """A service that the server calls for the extension, adding a secret that the extension never sees."""

    url: Annotated[str, Field(max_length=500), AfterValidator(check_base_url)] | None = None
    url_setting: Name | None = None
    """In place of `url`, the string setting that holds it."""
    allow: list[Annotated[str, Field(pattern=f"^{permissions.ROUTE_PATTERN}$", max_length=200)]] = Field(
        min_length=1, max_length=100
    )
    """Methods and paths below the URL, as in "GET /repos/*"."""
    secret: Name | None = None
    """The secret setting to send."""
    secret_header: HeaderName = "Authorization"
    secret_prefix: HeaderText = "Bearer "
    headers: dict[HeaderName, HeaderText] = Field({}, max_length=20)
    """Sent with every request."""
    sign_in: SignIn | None = None
    """In place of `secret`."""
    ca_setting: Name | None = None
    """The string setting with the certificates to trust, as PEM, in place of the system's."""
    client_certificate_setting: Name | None = None
    """The string setting with a client certificate, as PEM."""
    client_key: Name | None = None
    """The multiline secret setting with that certificate's key."""
    max_reply_mb: int = Field(16, ge=1, le=64)

    @property
    def credential_settings(self) -> list[str]:
        """Those that say who is calling."""
        names = [self.secret, self.client_certificate_setting, self.client_key]
        return [*filter(None, names), *(self.sign_in.fields.values() if self.sign_in else [])]

    @model_validator(mode="after")
    def has_one_address(self) -> Connection:
        if (self.url is None) == (self.url_setting is None):
            raise ValueError('give either "url" or "url_setting"')
        if self.secret and self.sign_in:
            raise ValueError('give either "secret" or "sign_in"')
        if bool(self.client_certificate_setting) != bool(self.client_key):
            raise ValueError('"client_certificate_setting" and "client_key" go together')
        return self


class OAuthSection(Section):
    """Each user signs in to the MCP server. Left empty, everything is discovered and registered."""

    issuer: Annotated[str, Field(pattern=r"^https?://\S+$", max_length=500)] | None = None
    client_id: HeaderText | None = None
    client_secret: Name | None = None
    """The secret setting that holds it."""
    scopes: list[HeaderText] | None = None

    @model_validator(mode="after")
    def names_its_issuer(self) -> OAuthSection:
        if self.client_id and not self.issuer:
            raise ValueError('a client id needs the "issuer" that it is registered with')
        return self


class McpSection(Section):
    """What an MCP server is given. Each value names an admin setting, as ${NAME} does in `entry`."""

    headers: dict[Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]+$")], Name] = {}
    env: dict[Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_.-]*$")], Name] = {}
    cwd: str | None = Field(default=None, max_length=500)
    """The folder that a command runs in, in place of the package's own."""
    oauth: OAuthSection | None = None


class Container(Section):
    """What a sidecar that runs from an image may use."""

    network: bool = True
    memory_mb: int = Field(default=512, ge=16, le=1 << 20)
    cpus: float = Field(default=1, ge=0.01, le=1024)
    processes: int = Field(default=256, ge=1, le=1 << 16)


class Manifest(Section):
    json_schema: str = Field("", alias="$schema", exclude=True)
    api: Literal[1] = 1
    id: ExtensionId
    name: Label
    version: Annotated[str, Field(max_length=50), AfterValidator(_check_version)]
    tier: Tier
    entry: str = Field(min_length=1, max_length=500)
    protocol: Literal["http", "mcp"] = "http"
    """How a sidecar is spoken to."""
    container: Container = Container()
    mcp: McpSection = McpSection()
    author: str = Field("", max_length=200)
    description: str = Field("", max_length=2000)
    homepage: str = Field("", max_length=500)
    license: str = Field("", max_length=100)
    enabled: bool = True
    """When false, it is switched off when first installed, until an admin enables it."""
    permissions: list[Permission] = Field([], max_length=200)
    dependencies: dict[ExtensionId, VersionRange] = Field({}, max_length=50)
    optional_dependencies: dict[ExtensionId, VersionRange] = Field({}, max_length=50)
    """Those that it can run without."""
    modes: list[Mode] = Field([], max_length=20)
    """It loads when one of these first opens, and its tools are offered only there: SURFACE or ID/SURFACE."""
    provider_accounts: str = Field("", max_length=30)
    """A kind of provider. Only users who may see the accounts of such a provider have the extension."""
    on_demand: bool = False
    """A sidecar starts at its first call, instead of with the server."""
    hooks: dict[EventPattern, Hook] = Field({}, max_length=100)
    tools: list[ToolSection] = Field([], max_length=256)
    surfaces: list[Surface] = Field([], max_length=20)
    settings: dict[Name, Setting] = Field({}, max_length=100)
    connections: dict[Name, Connection] = Field({}, max_length=20)

    @property
    def reaches_outside(self) -> bool:
        """Whether its tools could carry data away or act on the world."""
        return self.tier == "sidecar" or any(
            each.startswith(("net:", "api:", "page:")) for each in self.permissions
        )

    @property
    def sidecar(self) -> Url | Command | Image | None:
        return (
            read_entry(self.entry, may_be_image=self.protocol == "http") if self.tier == "sidecar" else None
        )

    def secrets_of(self, connection: Connection) -> list[str]:
        return [name for name in connection.credential_settings if self.settings[name].type == "secret"]

    @property
    def uses_admin_secret(self) -> bool:
        return any(each.type == "secret" and each.scope == "admin" for each in self.settings.values())


def read_manifest(source: bytes) -> Manifest:
    """Raise InvalidPackage with every problem at once."""
    try:
        fields = jsonio.parse_object(source)
    except InvalidJson as error:
        raise InvalidPackage(f"manifest.json: {error.message}") from None
    try:
        manifest = Manifest.model_validate(fields)
        problems = list(disagreements_in(dict(manifest)))
    except ValidationError as error:
        problems = [*problems_in(error), *disagreements_in(_sound_fields(fields, error))]
    if problems:
        raise InvalidPackage("\n".join(["manifest.json is not valid:", *problems]))
    return manifest


def _sound_fields(fields: jsonio.JsonObject, error: ValidationError) -> dict[str, Any]:
    broken = {problem["loc"][0] for problem in error.errors()}
    return {
        name: TypeAdapter(field.annotation or Any).validate_python(fields.get(name, field.default))
        for name, field in Manifest.model_fields.items()
        if name not in broken
    }


def manifest_schema() -> jsonio.JsonObject:
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **Manifest.model_json_schema()}
