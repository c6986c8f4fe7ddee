"""The button that says that nobody is here."""

from homeassistant.components.button import ButtonEntity

from .entity import PirtrackEntity, platform_of


class Nobody(PirtrackEntity, ButtonEntity):
    async def async_press(self) -> None:
        await self.hub.server.correct(self.description["room"], 0)


async_setup_entry = platform_of("button", Nobody)
