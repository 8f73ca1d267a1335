"""Noisy copies of a prompt."""
