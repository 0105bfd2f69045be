"""Every setting. Each is read from the environment as `WHYTREE_<NAME>`."""

from ipaddress import ip_address
from pathlib import Path

from pydantic import Field
from pydantic_settings import BaseSettings, SettingsConfigDict


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="WHYTREE_", env_ignore_empty=True)

    host: str = "127.0.0.1"
    port: int = Field(8000, ge=0, le=65535)
    store: Path = Path("model_store")
    workers: int = Field(1, ge=1)
    database_url: str | None = None
    scheduler: str | None = None
    templates: Path | None = None
    first_key: bool = False
    separate_release: bool = False
    access_log: bool = True
    max_upload_bytes: int = Field(4 << 30, ge=1)
    upload_silence_seconds: float = Field(30, gt=0)
    max_json_bytes: int = Field(1 << 20, ge=1)
    max_queued_jobs: int = Field(16, ge=0)
    job_processes: int = Field(2, ge=1)
    job_memory_bytes: int | None = Field(None, ge=1)
    job_seconds: float = Field(6 * 3600, gt=0)
    shutdown_seconds: int = Field(30, ge=0)

    @property
    def location(self) -> str:
        """Where the store is: the database's URL, or else the folder."""
        return self.database_url or str(self.store)

    @property
    def is_loopback(self) -> bool:
        try:
            return ip_address(self.host).is_loopback
        except ValueError:
            return self.host == "localhost"
