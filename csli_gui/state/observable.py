"""Listening to state."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

from PySide6.QtCore import SignalInstance

from csli.project.document import Event

T = TypeVar("T")


class Observable(Generic[T]):
    """An attribute whose owner emits `changed` when it is given another value."""

    def __init__(self, default: T) -> None:
        self._default = default

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = f"_{name}"

    def __get__(self, instance: object, owner: type | None = None) -> T:
        return getattr(instance, self._name, self._default)

    def __set__(self, instance: Any, value: T) -> None:
        if value != self.__get__(instance):
            setattr(instance, self._name, value)
            instance.changed.emit()


def subscribe(slot: Callable[..., object], *signals: SignalInstance | Event) -> None:
    for signal in signals:
        signal.connect(slot)
