"""API keys and their roles."""

import hashlib
import re
import secrets
from collections.abc import Collection
from dataclasses import dataclass

from whytree.errors import InvalidInput
from whytree.server.storage.store import Store

ROLES = ("decide", "review", "train", "release", "audit")
KEY_CACHE_SECONDS = 0.5  # how long a server may go on trusting the keys that it last read


@dataclass(frozen=True)
class Caller:
    name: str
    roles: frozenset[str]

    def has_any(self, roles: Collection[str]) -> bool:
        return not self.roles.isdisjoint(roles)


LOCAL = Caller("local", frozenset(ROLES))  # whoever calls a service that has no keys


def key_hash(key: bytes) -> str:
    # A key has 256 random bits, so a slow hash would add nothing.
    return hashlib.sha256(key).hexdigest()


def create_key(store: Store, name: str, roles: Collection[str]) -> str:
    if not re.fullmatch(r"[\w.@-]{1,64}", name) or name == LOCAL.name:
        raise InvalidInput(
            "invalid_key", "A key's name is 1 to 64 letters, digits or . _ @ -, and not `local`."
        )
    if not roles or not set(roles) <= set(ROLES):
        raise InvalidInput(
            "invalid_key", f"A key needs one or more of the roles {', '.join(ROLES)}."
        )
    key = "wt_" + secrets.token_urlsafe(32)
    store.keys.add(name, key_hash(key.encode()), ",".join(role for role in ROLES if role in roles))
    return key


def callers_by_hash(store: Store) -> dict[str, Caller] | None:
    """None if no key was ever made. Revoking the last one does not open the service again."""
    keys = store.keys.all()
    live = {key.hash: Caller(key.name, frozenset(key.roles)) for key in keys if not key.revoked_at}
    return live if keys else None
