"""Settings come from the environment; docs/reference/settings.md lists the variables."""

from importlib.util import find_spec
from ipaddress import ip_network
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import django_stubs_ext
import environ
import platformdirs
from csp.constants import NONCE, NONE, SELF
from django.core.exceptions import ImproperlyConfigured

from switchboard.core.datadir import secret_keys_in

# Lets annotations such as ModelAdmin[User] be evaluated.
django_stubs_ext.monkeypatch()

env = environ.Env()


def _listed(name: str) -> list[str]:
    return [each.strip() for each in env.list(name, default=[]) if each.strip()]


def _limit(name: str, default: int) -> int:
    text = env.str(name, "").strip() or str(default)
    if not text.isdecimal() or int(text) < 1:
        raise ImproperlyConfigured(f"{name} must be a whole number, 1 or more.")
    return int(text)


PACKAGE_DIR = Path(__file__).resolve().parent
# The wheel carries templates/ and static/ inside the package; a checkout has them beside it.
ASSETS_DIR = PACKAGE_DIR if (PACKAGE_DIR / "templates").is_dir() else PACKAGE_DIR.parent
DATA_DIR = Path(env.str("SWITCHBOARD_DATA_DIR", "") or platformdirs.user_data_dir("switchboard"))
DATA_DIR = DATA_DIR.expanduser().resolve()
DATA_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)
_given_keys = env.str("SWITCHBOARD_SECRET_KEY", "").replace(",", " ").split()
if any(len(key) < 50 for key in _given_keys):
    raise ImproperlyConfigured("SWITCHBOARD_SECRET_KEY needs 50 characters. Try: openssl rand -base64 48")
IS_SECRET_KEY_GIVEN = bool(_given_keys)
IS_SECRET_KEY_NEW = not (DATA_DIR / "secret_key").exists()
SECRET_KEY, *SECRET_KEY_FALLBACKS = _given_keys or secret_keys_in(DATA_DIR)
# Each holds what `core.secrets.encrypt` made, by itself or within JSON.
ENCRYPTED_COLUMNS = [
    ("chat.ProviderKey", "encrypted"),
    ("extensions.Extension", "secrets"),
    ("extensions.Preference", "secrets"),
    ("extensions.OAuthRecord", "value"),
    ("mfa.Authenticator", "data"),
]
METRICS_TOKEN = env.str("SWITCHBOARD_METRICS_TOKEN", "").strip()

PROVIDER_TIMEOUT = env.float("SWITCHBOARD_PROVIDER_TIMEOUT", 300.0)
CLAUDE_CODE_PROCESSES = max(1, env.int("SWITCHBOARD_CLAUDE_CODE_PROCESSES", 4))
PROVIDER_RETRIES = max(0, env.int("SWITCHBOARD_PROVIDER_RETRIES", 4))
STOP_SECONDS = env.float("SWITCHBOARD_STOP_SECONDS", 25.0)
CONTAINER_ENGINE = env.str("SWITCHBOARD_CONTAINER_ENGINE", "")
MAX_BODY_BYTES = DATA_UPLOAD_MAX_MEMORY_SIZE = 32 << 20
# POST routes whose body is a file, which a view reads with `core.uploads.uploaded_body`.
UPLOAD_LIMITS = {"/api/v1/files": 50 << 20}
USER_FILES_GIB = env.float("SWITCHBOARD_USER_FILES_GIB", 5.0)
MAX_FRAME_BYTES = 8 << 20
REQUEST_TIMEOUT = env.float("SWITCHBOARD_REQUEST_TIMEOUT", 60.0)

# Address

PUBLIC_URL = env.str("SWITCHBOARD_PUBLIC_URL", "").strip().rstrip("/")
_public = urlsplit(PUBLIC_URL)
if PUBLIC_URL and not (_public.scheme in ("http", "https") and _public.hostname):
    raise ImproperlyConfigured(f"SWITCHBOARD_PUBLIC_URL must start with http:// or https://: {PUBLIC_URL}")
BASE_PATH = _public.path
FORCE_SCRIPT_NAME = BASE_PATH or None
# Any name will do: no link is built from the Host header, and cookies belong to the name they were set on.
ALLOWED_HOSTS = ["*"]
_default_port = ":443" if _public.scheme == "https" else ":80"
CSRF_TRUSTED_ORIGINS = (
    [f"{_public.scheme}://{_public.netloc.lower().removesuffix(_default_port)}"] if PUBLIC_URL else []
)
IS_HTTPS = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = _public.scheme == "https"
SECURE_HSTS_SECONDS = 30 * 86400 if IS_HTTPS else 0
# Only https or a path proves that there is a proxy. Without one, a neighbour could claim any address.
_nearby = ["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "fc00::/7"] if IS_HTTPS or BASE_PATH else []
try:
    TRUSTED_PROXIES = [
        ip_network(each.strip(), strict=False)
        for each in env.list("SWITCHBOARD_TRUSTED_PROXIES", default=["127.0.0.0/8", "::1", *_nearby])
    ]
except ValueError as error:
    raise ImproperlyConfigured(f"SWITCHBOARD_TRUSTED_PROXIES: {error}") from None
PROXY_COUNT = max(1, env.int("SWITCHBOARD_PROXY_COUNT", 1))
SESSION_COOKIE_PATH = CSRF_COOKIE_PATH = BASE_PATH or "/"
# Cookies ignore the port, so Django's default names would clash with any other project on this host.
SESSION_COOKIE_NAME = "switchboard_session"
CSRF_COOKIE_NAME = "switchboard_csrf"

# Applications

INSTALLED_APPS = [
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "allauth",
    "allauth.account",
    "allauth.mfa",
    "allauth.socialaccount",
    "csp",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "switchboard",
    "switchboard.core",
    "switchboard.accounts",
    "tools",
    "extensions",
    "chat",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "switchboard.core.compression.CompressionMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "switchboard.core.races.DeletedRowMiddleware",
]
# Framing is refused by the CSP's frame-ancestors. HSTS for subdomains, or for good, is not ours to set.
SILENCED_SYSTEM_CHECKS = ["security.W002", "security.W005", "security.W021"]
ROOT_URLCONF = "switchboard.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]
TIME_ZONE = "UTC"

# Language. `asgi` activates it, since LocaleMiddleware would miss the consumers.

LANGUAGE_CODE = "en"
LANGUAGES = [("en", "English"), ("zh-hans", "简体中文")]
LOCALE_PATHS = [PACKAGE_DIR / "locale"]
LANGUAGE_COOKIE_NAME = "switchboard_language"
LANGUAGE_COOKIE_PATH = BASE_PATH or "/"
# The longest that browsers allow.
LANGUAGE_COOKIE_AGE = 400 * 86400

# Storage

DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
_database: dict[str, Any] = {"ENGINE": "django.db.backends.sqlite3", "NAME": DATA_DIR / "switchboard.sqlite3"}
if _database_url := env.str("DATABASE_URL", ""):
    _database = env.db_url_config(_database_url)
if _database["ENGINE"] == "django.db.backends.sqlite3":
    _database["CONN_MAX_AGE"] = None
    _database["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 20,
        # Whether deleted text is overwritten would otherwise depend on how SQLite was built.
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON;",
    }
else:
    # The database executor keeps 8 of these; the rest serve Django's views.
    _database.setdefault("OPTIONS", {}).setdefault(
        "pool", {"min_size": 1, "max_size": 20, "timeout": 10, "reconnect_timeout": 1}
    )
    _database["OPTIONS"].setdefault("connect_timeout", 5)
    # A host that vanishes sends no reset, and a query would otherwise wait a quarter of an hour.
    _database["OPTIONS"].setdefault("tcp_user_timeout", 10_000)
    _database["CONN_HEALTH_CHECKS"] = True
DATABASES = {"default": _database}

REDIS_URL = env.str("REDIS_URL", "")
CHANNEL_LAYERS: dict[str, dict[str, Any]] = {"default": {"BACKEND": "switchboard.core.layer.LocalLayer"}}
if REDIS_URL:
    # Redis's channels ignore its database numbers, so installations that share it need names of their own.
    REDIS_PREFIX = f"switchboard:{urlsplit(REDIS_URL).path.strip('/') or 0}:{Path(_database['NAME']).name}:"
    CHANNEL_LAYERS["default"] = {
        "BACKEND": "switchboard.core.relay.RelayLayer",
        "CONFIG": {"url": REDIS_URL, "prefix": REDIS_PREFIX},
    }
    CACHES = {
        "default": {
            "BACKEND": "switchboard.core.cache.SharedCache",
            "LOCATION": REDIS_URL,
            "KEY_PREFIX": REDIS_PREFIX,
            "OPTIONS": {"socket_timeout": 1, "socket_connect_timeout": 1},
        }
    }
else:
    # Holds the sign-in throttle, which the default of 300 entries would let a flood of names evict.
    CACHES = {
        "default": env.cache_url_config("locmemcache://") | {"OPTIONS": {"MAX_ENTRIES": 100_000}},
    }

STATIC_URL = f"{BASE_PATH}/static/"
STATIC_BUILD_DIR = ASSETS_DIR / "static" / "dist"
STATICFILES_DIRS = [STATIC_BUILD_DIR]
MEDIA_ROOT = DATA_DIR / "files"
FILE_UPLOAD_PERMISSIONS, FILE_UPLOAD_DIRECTORY_PERMISSIONS = 0o600, 0o700
STORAGES: dict[str, dict[str, Any]] = {
    "default": {"BACKEND": "chat.files.storage.DurableStorage"},
    "staticfiles": {"BACKEND": "switchboard.core.assets.BuiltAssets"},
}
if S3_URL := env.str("SWITCHBOARD_S3_URL", "").strip():
    _bucket = urlsplit(S3_URL)
    _name, _, _folder = _bucket.path.strip("/").partition("/")
    if _bucket.scheme not in ("http", "https") or not _name:
        raise ImproperlyConfigured("SWITCHBOARD_S3_URL must look like https://s3.example.org/BUCKET")
    if not find_spec("storages"):
        raise ImproperlyConfigured("SWITCHBOARD_S3_URL needs the s3 extra: pip install 'django-storages[s3]'")
    STORAGES["default"] = {
        "BACKEND": "storages.backends.s3.S3Storage",
        "OPTIONS": {
            "endpoint_url": f"{_bucket.scheme}://{_bucket.netloc}",
            "bucket_name": _name,
            "location": _folder,
            "max_memory_size": 1 << 20,
        },
    }
SERVESTATIC_USE_FINDERS = True

# Sign-in

AUTH_USER_MODEL = "accounts.User"
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
LOGIN_URL = ACCOUNT_LOGOUT_REDIRECT_URL = "account_login"
LOGIN_REDIRECT_URL = "page"
ACCOUNT_ADAPTER = "switchboard.accounts.adapter.AccountAdapter"
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_SESSION_REMEMBER = True
PASSWORD_SIGN_IN = env.bool("SWITCHBOARD_PASSWORD_SIGN_IN", True)
PASSWORD_RESET_TIMEOUT = 86400
ACCOUNT_REAUTHENTICATION_METHODS = ["password", "mfa"] if PASSWORD_SIGN_IN else ["mfa"]
MFA_ADAPTER = "switchboard.accounts.adapter.TwoStepAdapter"
MFA_TOTP_ISSUER = "Chat Switchboard"
# A phone's clock may be off, and typing takes time.
MFA_TOTP_TOLERANCE = 1

SOCIALACCOUNT_ADAPTER = "switchboard.accounts.oidc.views.Adapter"
OIDC_ISSUER = env.str("SWITCHBOARD_OIDC_ISSUER", "").strip()
OIDC_ISSUER = OIDC_ISSUER.removesuffix("/.well-known/openid-configuration").rstrip("/")
OIDC_CLIENT_ID = env.str("SWITCHBOARD_OIDC_CLIENT_ID", "").strip()
OIDC_CLIENT_SECRET = env.str("SWITCHBOARD_OIDC_CLIENT_SECRET", "").strip()
OIDC_NAME = env.str("SWITCHBOARD_OIDC_NAME", "") or "SSO"
OIDC_SCOPES = [
    "openid",
    "profile",
    "email",
    *env.str("SWITCHBOARD_OIDC_SCOPES", "").replace(",", " ").split(),
]
OIDC_GROUPS_CLAIM = env.str("SWITCHBOARD_OIDC_GROUPS_CLAIM", "") or "groups"
OIDC_ADMIN_GROUPS = _listed("SWITCHBOARD_OIDC_ADMIN_GROUPS")
OIDC_ALLOWED_GROUPS = _listed("SWITCHBOARD_OIDC_ALLOWED_GROUPS")
OIDC_GROUP_MAP = [
    (theirs.strip() or ours.strip(), ours.strip())
    for theirs, _, ours in (pair.rpartition("=") for pair in _listed("SWITCHBOARD_OIDC_GROUP_MAP"))
]
if OIDC_ISSUER and not (OIDC_CLIENT_ID and PUBLIC_URL):
    raise ImproperlyConfigured(
        "SWITCHBOARD_OIDC_ISSUER needs SWITCHBOARD_OIDC_CLIENT_ID and SWITCHBOARD_PUBLIC_URL."
    )
if not (PASSWORD_SIGN_IN or OIDC_ISSUER):
    raise ImproperlyConfigured("Without passwords, nobody can sign in unless SWITCHBOARD_OIDC_ISSUER is set.")

_email_url = env.str("EMAIL_URL", "").strip()
if SENDS_MAIL := bool(_email_url):
    if not PUBLIC_URL:
        raise ImproperlyConfigured("EMAIL_URL needs SWITCHBOARD_PUBLIC_URL, for the links in the mail.")
    _smtp = env.email_url_config(_email_url)
    MAILERS = {
        "default": {
            "BACKEND": _smtp["EMAIL_BACKEND"],
            "OPTIONS": {
                "host": _smtp["EMAIL_HOST"],
                "port": _smtp["EMAIL_PORT"],
                "username": _smtp["EMAIL_HOST_USER"],
                "password": _smtp["EMAIL_HOST_PASSWORD"],
                "use_tls": _smtp.get("EMAIL_USE_TLS"),
                "use_ssl": _smtp.get("EMAIL_USE_SSL"),
                "timeout": 15,
            },
        }
    }
    DEFAULT_FROM_EMAIL = env.str("SWITCHBOARD_EMAIL_FROM", "") or f"switchboard@{_public.hostname}"

# Rates. An office shares an address, and one program may send a thousand requests a second.

USER_REQUESTS_PER_MINUTE = _limit("SWITCHBOARD_USER_REQUESTS_PER_MINUTE", 300_000)
ADDRESS_REQUESTS_PER_MINUTE = _limit("SWITCHBOARD_ADDRESS_REQUESTS_PER_MINUTE", 600_000)
WRONG_TOKENS_PER_MINUTE = _limit("SWITCHBOARD_WRONG_TOKENS_PER_MINUTE", 1200)
_wrong_passwords = _limit("SWITCHBOARD_WRONG_PASSWORDS_PER_MINUTE", 60)
SIGN_IN_LOCK_SECONDS = 300
ACCOUNT_RATE_LIMITS = {
    "login": "300/m/ip",
    "login_failed": f"{_wrong_passwords}/m/ip,5/{SIGN_IN_LOCK_SECONDS}s/key",
    "reset_password": f"20/m/ip,3/{SIGN_IN_LOCK_SECONDS}s/key",
}

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [NONE],
        "script-src": [SELF, NONCE],
        "style-src": [SELF, NONCE],
        "img-src": [SELF, "data:", "blob:"],
        "font-src": [SELF],
        "connect-src": [SELF],
        "form-action": [SELF],
        "base-uri": [NONE],
        "frame-ancestors": [NONE],
    }
}

# Extensions

CHAT_HOST = "chat.host.Host"

# API

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "switchboard.accounts.auth.BearerAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_THROTTLE_CLASSES": ["switchboard.accounts.limits.UserThrottle"],
    "DEFAULT_PARSER_CLASSES": ["switchboard.core.rest.JsonParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PAGINATION_CLASS": "switchboard.core.rest.Pagination",
    "DEFAULT_SCHEMA_CLASS": "switchboard.core.openapi.Schema",
    "EXCEPTION_HANDLER": "switchboard.core.rest.handle_exception",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Chat Switchboard",
    "VERSION": "1",
    "OAS_VERSION": "3.1.0",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "SERVERS": [{"url": BASE_PATH or "/"}],
    "SERVE_INCLUDE_SCHEMA": False,
    "COMPONENT_SPLIT_REQUEST": True,
    "PREPROCESSING_HOOKS": ["switchboard.routing.add_to_schema"],
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
    "SWAGGER_UI_SETTINGS": {"deepLinking": True, "validatorUrl": None},
}

if (_log_format := env.str("SWITCHBOARD_LOG_FORMAT", "").lower() or "plain") not in ("plain", "json"):
    raise ImproperlyConfigured("SWITCHBOARD_LOG_FORMAT must be plain or json.")
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"},
        "json": {"()": "switchboard.core.logs.JsonFormatter"},
    },
    "filters": {"links": {"()": "switchboard.core.logs.HideLinks"}},
    "handlers": {
        "console": {"class": "logging.StreamHandler", "formatter": _log_format, "filters": ["links"]}
    },
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {
        "django": {"handlers": [], "level": "WARNING"},
        "django.request": {"level": "ERROR"},
        # Each would log an outage with every attempt. The bus and the executor say it in one line.
        "channels_redis": {"level": "CRITICAL"},
        "psycopg": {"level": "ERROR"},
        "chat.usage": {"level": "INFO" if _log_format == "json" else "WARNING"},
        "extensions.log": {"level": "INFO"},
    },
}
