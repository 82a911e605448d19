"""Errors, file formats, random draws and rotations."""
