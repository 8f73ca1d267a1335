"""Defend language models against jailbreaks."""

from ._perturb import perturb

__all__ = ["perturb"]
