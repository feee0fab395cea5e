"""Made-up pictures of many small objects. Every release can run this."""

import numpy as np
from skimage import data, draw

from csli import Annotation, Category, Mask, Object

COLOURS = {"pea": (70, 190, 60), "lentil": (220, 120, 50)}
CLASSES = tuple(map(Category, COLOURS))


def seeds(number, shape=(160, 200), radius=8):
    """Shaded discs on gravel, in rows along which some touch."""
    random = np.random.default_rng(number)
    ground = np.tile(data.gravel(), (3, 3))[number * 9 :, number * 9 :][: shape[0], : shape[1]]
    picture, objects = (ground // 4 + 20)[..., None].repeat(3, 2), []
    for row in range(2 * radius, shape[0] - radius, 4 * radius):
        column = 2 * radius
        while column < shape[1] - radius:
            y, x = draw.disk((row, column), radius)
            name = str(random.choice(list(COLOURS)))
            shade = 1 - 0.4 * (np.hypot(y - row, x - column) / radius) ** 2
            picture[y, x], pixels = shade[:, None] * COLOURS[name], np.zeros(shape, bool)
            pixels[y, x] = True
            objects.append(Object(name, Mask.from_array(pixels)))
            column += random.choice([2 * radius - 1, 4 * radius])
    return picture, Annotation(shape, tuple(objects))
