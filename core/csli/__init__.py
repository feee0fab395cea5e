"""Find named objects in pictures by Composite Statistical Inference. See docs/python.md."""

import lazy_loader

# Names load on first use, so that the window can show a picture before the engine is imported.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
