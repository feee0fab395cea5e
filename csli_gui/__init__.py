"""The CSLI window."""

from csli_gui.launch import show

__all__ = ["show"]
