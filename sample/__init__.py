"""Renders the sample panorama: `python -m sample.render --width 8192 --out courtyard.jpg`."""
