"""The CSLI window."""

from csli_gui.app.main import show

__all__ = ["show"]
