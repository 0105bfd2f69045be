"""The workflows of one running service, joined to one store."""

import asyncio

from whytree.answers import ModelSummary
from whytree.model.json_form import load_model
from whytree.server.jobs.queue import Jobs
from whytree.server.notices.issuing import Notices
from whytree.server.services.catalog import Catalog
from whytree.server.services.health import Health
from whytree.server.services.housekeeping import keep_house
from whytree.server.services.records import Records
from whytree.server.services.releases import Releases
from whytree.server.settings import Settings
from whytree.server.storage.models import Tag
from whytree.server.storage.store import Store


class Service:
    def __init__(self, settings: Settings) -> None:
        self.settings, self.store = settings, Store(settings.location)
        self.catalog = Catalog(self.store)
        self.catalog.adopt_files()
        self.records = Records(self.catalog)
        self.notices = Notices(self.records, settings.templates)
        self.releases = Releases(self.catalog, settings.separate_release)
        self.jobs = Jobs(self.catalog, settings)
        self.health = Health(self.store)
        self._housekeeping = asyncio.create_task(keep_house(self.store))

    def import_model(self, document: bytes, author: str, name: str | None) -> ModelSummary:
        return self.catalog.keep(load_model(document), author, name, Tag(imported=True))

    def needs_key(self) -> bool:
        return bool(self.store.keys.all()) or not self.settings.is_loopback

    async def close(self) -> None:
        self._housekeeping.cancel()
        await self.jobs.close()
        self.store.close()
