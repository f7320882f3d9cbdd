"""Carries jobs to harnesses, and their outcomes to callers."""
