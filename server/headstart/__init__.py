"""Headstart: a 360° panorama server that knows where you will look next."""
