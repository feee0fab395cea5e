"""Colours for classes and objects, chosen to stay apart for colour-blind users."""

# From the qualitative schemes of Okabe and Ito, and of Paul Tol.
PALETTE = (
    *("#56b4e9", "#e69f00", "#009e73", "#f0e442", "#cc79a7", "#0072b2"),
    *("#d55e00", "#44bb99", "#aa4499", "#bbcc33", "#ffaabb", "#99ddff"),
)


def numbered(number: int) -> str:
    return PALETTE[number % len(PALETTE)]
