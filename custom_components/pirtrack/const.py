"""Names that the integration's parts share."""

DOMAIN = "pirtrack"
CONF_SECRET = "secret"
