"""Colours for classes and objects, chosen to stay apart for colour-blind users."""

# Okabe and Ito's seven, and five that lie as far from all others as those do from each other, with
# normal sight and with each kind of colour blindness.
PALETTE = (
    *("#56b4e9", "#e69f00", "#009e73", "#f0e442", "#cc79a7", "#0072b2", "#d55e00"),
    *("#bbffcc", "#8877ff", "#ffbbdd", "#99cc88", "#884433"),
)


def numbered(number: int) -> str:
    return PALETTE[number % len(PALETTE)]
