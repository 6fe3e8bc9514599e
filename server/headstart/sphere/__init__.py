"""Angle conventions, viewports and cube faces."""
