"""Find named objects in pictures by Composite Statistical Inference. See docs/python.md.

The examples assume `import csli`, `import numpy as np` and `from skimage import data`. Some also
read a project in `photos`, data sets in `VOC` and `truth`, and scored masks in `masks.json`.
"""

import lazy_loader

# Names load on first use, so that the window can show a picture before the engine is imported.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
