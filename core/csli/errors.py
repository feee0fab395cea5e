"""Failures that a user can act on."""


class CsliError(Exception):
    """A failure whose message is one line, fit to show as it is."""


class PictureError(CsliError):
    """A file cannot be read as a picture."""


class ModelError(CsliError):
    """A model file is missing, damaged or too new."""


class WeightsError(CsliError):
    """A network's weights cannot be found or fetched."""


class DatasetError(CsliError):
    """Annotations cannot be read, or do not suit what was asked of them."""


class Cancelled(Exception):
    """Raised by a progress callback to abandon the work that called it."""
