"""Spectral projected gradient over θ ≥ 0 whose rows sum to at most 1.

Birgin, Martínez and Raydan, "Nonmonotone spectral projected gradient methods on convex sets",
2000. Each row's step is divided by its superpixel's size, or slivers would never move.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import njit
from numba.extending import overload

from csli.inference.objective import Objective, energies

Function = Callable[[np.ndarray], tuple[float, np.ndarray]]

_MEMORY = 5
_SUFFICIENT_DECREASE = 1e-4


def minimise(
    problem: Objective | Function,
    start: np.ndarray,
    sizes: np.ndarray,
    iterations: int,
    tolerance: float,
) -> tuple[np.ndarray, float]:
    """The best θ found and its value. The search stops once steps gain under `tolerance`.

    One routine serves both kinds of problem: compiled for an `Objective`, and interpreted for a
    Python function that returns a value and a gradient.
    """
    run = _compiled_descent if isinstance(problem, Objective) else _descent
    return run(problem, np.ascontiguousarray(start, float), sizes, iterations, tolerance)


def _evaluate(problem: Any, theta: np.ndarray) -> tuple[float, np.ndarray]:
    return problem(theta)


@overload(_evaluate, strict=False)
def _evaluate_objective(problem: Any, theta: Any) -> Any:
    def evaluate(problem: Objective, theta: np.ndarray) -> tuple[float, np.ndarray]:
        terms, gradient = energies(problem, theta)
        return sum(terms), gradient

    return evaluate


def _descent(
    problem: Any, theta: np.ndarray, sizes: np.ndarray, iterations: int, tolerance: float
) -> tuple[np.ndarray, float]:
    value, gradient = _evaluate(problem, theta)
    best, best_value = theta, value
    recent = np.full(_MEMORY, value)
    step, stalled = _first_step(gradient, sizes), 0
    for iteration in range(iterations):
        trial = _projected_step(theta, gradient, sizes, step)
        trial_value, trial_gradient = _evaluate(problem, trial)
        slope, length, curvature = _compare(theta, gradient, trial, trial_gradient, sizes)
        if slope > -1e-12:
            break
        if trial_value > max(recent) + _SUFFICIENT_DECREASE * slope:
            step /= 4
            continue
        step = length / curvature if curvature > 1e-12 else 4 * step
        theta, gradient, value = trial, trial_gradient, trial_value
        recent[iteration % _MEMORY] = value
        stalled = 0 if value < best_value - tolerance else stalled + 1
        if value < best_value:
            best, best_value = theta, value
        if stalled == _MEMORY:
            break
    return best, best_value


_compiled_descent = njit(cache=True, nogil=True)(_descent)


@njit(cache=True, nogil=True)
def _first_step(gradient: np.ndarray, sizes: np.ndarray) -> float:
    """A step that moves no θ by more than a quarter."""
    steepest = 1e-12
    for row in range(gradient.shape[0]):
        for column in range(gradient.shape[1]):
            steepest = max(steepest, abs(gradient[row, column]) / sizes[row])
    return 0.25 / steepest


@njit(cache=True, nogil=True, fastmath=True)
def _compare(
    theta: np.ndarray,
    gradient: np.ndarray,
    trial: np.ndarray,
    trial_gradient: np.ndarray,
    sizes: np.ndarray,
) -> tuple[float, float, float]:
    slope = length = curvature = 0.0
    for row in range(theta.shape[0]):
        for column in range(theta.shape[1]):
            move = trial[row, column] - theta[row, column]
            slope += move * gradient[row, column]
            length += move * move * sizes[row]
            curvature += move * (trial_gradient[row, column] - gradient[row, column])
    return slope, length, curvature


@njit(cache=True, nogil=True)
def _projected_step(
    theta: np.ndarray, gradient: np.ndarray, sizes: np.ndarray, step: float
) -> np.ndarray:
    moved = np.empty(theta.shape)
    for row in range(theta.shape[0]):
        scale = step / sizes[row]
        for column in range(theta.shape[1]):
            moved[row, column] = theta[row, column] - scale * gradient[row, column]
    project_rows(moved)
    return moved


@njit(cache=True, nogil=True)
def project_rows(theta: np.ndarray) -> None:
    """Move each row to the nearest one that is non-negative and sums to at most 1 (Michelot)."""
    for row in range(theta.shape[0]):
        level = 0.0
        for _ in range(theta.shape[1]):
            total, above = 0.0, 0
            for column in range(theta.shape[1]):
                if theta[row, column] > level:
                    total += theta[row, column]
                    above += 1
            if total - 1 <= level * above + 1e-12:
                break
            level = (total - 1) / above
        for column in range(theta.shape[1]):
            theta[row, column] = min(max(theta[row, column] - level, 0.0), 1.0)
