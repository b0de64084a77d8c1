"""manifest.json: what an extension is, what it offers and what it asks for."""

from collections import Counter
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    field_validator,
)

from extensions import permissions
from extensions.errors import InvalidPackage
from switchboard.core import jsonio
from switchboard.core.errors import InvalidJson
from switchboard.core.shapes import problems_in
from tools.schemas import check_schema

Tier = Literal["browser", "starlark", "sidecar"]
ExtensionId = Annotated[str, Field(pattern=f"^{permissions.EXTENSION_ID}$", max_length=100)]
Permission = Annotated[str, Field(max_length=200), AfterValidator(permissions.check_permission)]
Label = Annotated[str, Field(min_length=1, max_length=100)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, serialize_by_alias=True)


class ToolSection(Section):
    name: str = Field(pattern=r"^\S+$", max_length=128)
    description: str = Field("", max_length=4000)
    parameters: Annotated[dict[str, Any], AfterValidator(check_schema)] = {}
    tier: Tier | None = None
    read_only: bool = False
    timeout: float = Field(30, gt=0, le=3600)


class Hook(Section):
    priority: int = 50
    is_async: bool = Field(True, alias="async")


class Surface(Section):
    id: ExtensionId
    label: Label
    icon: str = Field("", max_length=100)
    regions: list[Literal[permissions.SURFACE_REGIONS]] = ["surface-main"]  # type: ignore[valid-type]
    default: bool = False


class Setting(Section):
    type: Literal["boolean", "string", "number"]
    label: str = Field("", max_length=100)
    description: str = Field("", max_length=1000)
    default: bool | str | int | float | None = None


class Manifest(Section):
    json_schema: str = Field("", alias="$schema", exclude=True)
    api: Literal[1] = 1
    id: ExtensionId
    name: Label
    version: str = Field(pattern=r"^[0-9]+\.[0-9]+\.[0-9]+([-+][0-9A-Za-z.+-]+)?$", max_length=50)
    tier: Tier
    entry: str = Field(min_length=1, max_length=500)
    author: str = Field("", max_length=200)
    description: str = Field("", max_length=2000)
    homepage: str = Field("", max_length=500)
    license: str = Field("", max_length=100)
    permissions: list[Permission] = Field([], max_length=200)
    dependencies: dict[ExtensionId, str] = {}
    hooks: dict[str, Hook] = {}
    tools: list[ToolSection] = Field([], max_length=256)
    surfaces: list[Surface] = Field([], max_length=20)
    settings: dict[str, Setting] = {}

    @field_validator("hooks")
    @classmethod
    def hooks_are_permitted(cls, hooks: dict[str, Hook], info: ValidationInfo) -> dict[str, Hook]:
        granted = info.data.get("permissions", ["events:*"])
        if missing := [f"events:{event}" for event in hooks if not permissions.allows_event(granted, event)]:
            raise ValueError(f"these need the permission {', '.join(missing)}")
        return hooks

    @field_validator("tools")
    @classmethod
    def tools_fit(cls, tools: list[ToolSection], info: ValidationInfo) -> list[ToolSection]:
        if repeated := [name for name, count in Counter(tool.name for tool in tools).items() if count > 1]:
            raise ValueError(f"{', '.join(repeated)} is declared more than once")
        tier = info.data.get("tier")
        if strays := [tool.name for tool in tools if tier and tool.tier not in (None, tier)]:
            raise ValueError(f"{', '.join(strays)} must have the extension's own tier, {tier}")
        return tools


def read_manifest(source: bytes) -> Manifest:
    """Raise InvalidPackage with every problem at once."""
    try:
        return Manifest.model_validate(jsonio.parse_object(source))
    except InvalidJson as error:
        raise InvalidPackage(f"manifest.json: {error.message}") from None
    except ValidationError as error:
        raise InvalidPackage("\n".join(["manifest.json is not valid:", *problems_in(error)])) from None
